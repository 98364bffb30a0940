# Leaves in $scratch a pack of the working tree as one commit, notes on it, and a shell's environment.
# It runs in a tree that is then thrown away, so it may write the repository.

# The published images activate their tools in .bashrc, which only an interactive shell reads to its end.
bash -ic '
	if [ "${CONDA_DEFAULT_ENV-}" != testbed ]; then
		for conda in /opt/miniconda3 /opt/conda; do
			[ ! -d $conda/envs/testbed ] || { . $conda/bin/activate && conda activate testbed; }
		done
	fi
	for program in python python3 pytest go npx; do
		! command -v $program || echo "has-$program yes" >>"$scratch/notes"
	done
	LANG=${LANG:-C.UTF-8} env -0 >"$scratch/env"' >/dev/null 2>&1

set -e
git config --global --add safe.directory "$PWD"
git add -A || git add -u
tree=$(git write-tree)
commit=$(git rev-parse --quiet --verify "$base^{commit}") || commit=
if [ "$commit" ] && git merge-base --is-ancestor "$commit" HEAD; then
	echo "ahead $(git rev-list --count "$commit..HEAD")" >>"$scratch/notes"
fi
if [ -z "$commit" ] || [ "$(git rev-parse "$commit^{tree}")" != "$tree" ]; then
	# The same tree gives the same commit on any machine, so that verdicts can be resumed.
	who='winnow <winnow@example.invalid> 0 +0000'
	commit=$(printf 'tree %s\nauthor %s\ncommitter %s\n\nThe tree of the image\n' "$tree" "$who" "$who" |
		git hash-object -t commit -w --stdin)
fi
echo "commit $commit" >>"$scratch/notes"
git rev-list --objects --no-walk "$commit" | git pack-objects -q --window=0 --stdout >"$scratch/pack"
