# Usage: sh run.sh direct|new|same LAYERS SCRATCH
# Runs SCRATCH/command.sh in the container itself, on a new layer, or on the last command's, and notes how it ended.
share=${0%/*} mode=$1 layers=$2 scratch=$3
. "$share/kills.sh"
exec 4>>"$share/notes" </dev/null
echo "before $(kills)" >&4
if [ "$mode" = new ]; then
	rm -rf "$layers/upper" "$layers/work" || exit
	mkdir -p "$layers/upper" "$layers/work" "$layers/root" "$layers/caches" "$layers/all" || exit
fi
if [ "$mode" = direct ]; then
	/bin/sh "$scratch/command.sh"
else
	unshare --mount --pid --ipc --fork /bin/sh "$share/enter.sh" "$layers" "$scratch"
fi
status=$?
# Winnow may be another user than root. The folder above the share keeps all others out.
chmod -R a+rwX "$scratch" 2>/dev/null
printf 'kills %s\nexit %s\n' "$(kills)" "$status" >&4
