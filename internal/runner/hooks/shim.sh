# Usage: sh shim.sh TOOL ARGUMENTS...
# Runs the tool, after tools/TOOL.sh, which may ask it for per-test results instead.
# Names start with w_ so that none replaces a variable that the command exported.
w_hooks=${0%/*}
w_tool=$1
shift

# without LIST ENTRY sets w_value to the colon-separated list less that entry.
without() {
	w_value=:$1:
	while :; do
		case $w_value in
		*":$2:"*) w_value=${w_value%%":$2:"*}:${w_value#*":$2:"} ;;
		*) break ;;
		esac
	done
	w_value=${w_value#:}
	w_value=${w_value%:}
}

note() { printf '{"kind":"%s","runner":"%s","id":"%s"}\n' "$1" "$2" "$3" >>"$w_hooks/events.jsonl"; }

# record RUNNER ARGUMENTS... runs the function w_run, copies its output for us, and exits as it did.
# Whatever reads the output gets it through tools/RUNNER.awk, which restores the form that it expects.
record() {
	w_runner=$1 w_copy=$(mktemp "$w_hooks/recordings/XXXXXX")
	shift
	chmod a+r "$w_copy"
	note recorded "$w_runner" "${w_copy##*/}"
	# shellcheck disable=SC2086 # w_form is several words
	{ w_run "$@"; echo $? >"$w_copy.status"; } | tee "$w_copy" | LC_ALL=C awk $w_form -f "$w_hooks/tools/$w_runner.awk"
	read -r w_status <"$w_copy.status"
	exit "${w_status:-1}"
}

can_record() { command -v awk && command -v tee && command -v mktemp; } >/dev/null

# Is descriptor 8 that stream of the whole command? If not, something else reads it and may rely on its form.
is_stream() { [ -n "$1" ] && [ "$(ls -diL /dev/fd/8 2>/dev/null)" = "$1" ]; }

# A version manager's own shim may search PATH again, and must not come back here.
without "$PATH" "$w_hooks/bin/${w_tool##*/}"
PATH=$w_value

if [ "$WINNOW_CAPTURE" = "$w_hooks" ]; then
	. "$w_hooks/settings.sh"
	. "$w_hooks/tools/${w_tool##*/}.sh"
fi
exec "$w_tool" "$@"
