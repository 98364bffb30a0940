# Usage: sh keep.sh LAYERS all|caches
# Makes what the last tree wrote part of every later one: all of it, or the bytecode of the Python files that it left as they were.
set -e
layers=$1
if [ "$2" = all ]; then
	rm -rf "$layers/all"
	exec mv "$layers/upper" "$layers/all"
fi
cd "$layers/upper"
find . -type f -path '*/__pycache__/*.pyc' | while IFS= read -r file; do
	name=${file##*/}
	source=${file%/__pycache__/*}/${name%%.*}.py
	if [ ! -e "$source" ] && [ -f "/$source" ]; then printf '%s\0' "$file"; fi
done | xargs -0 -r cp --parents -p -t "$layers/caches"
