# Usage: sh shim.sh TOOL ARGUMENTS...
# Runs the tool, asking it for per-test results if this call runs tests.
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

note() { printf '{"kind":"%s","runner":"%s"}\n' "$1" "$2" >>"$w_hooks/events.jsonl"; }

# Is descriptor 8 that stream of the whole command? If not, something else reads it and may rely on its form.
is_stream() { [ -n "$1" ] && [ "$(ls -diL /dev/fd/8 2>/dev/null)" = "$1" ]; }

go_test() {
	# Our flags follow the verb and -C, which must come first.
	case "$1 $2" in
	"test -C") w_count=3 ;;
	"test -C="* | "-C="*" test") w_count=2 ;;
	"test "*) w_count=1 ;;
	"-C "*) [ "$3" = test ] && w_count=3 || return ;;
	*) return ;;
	esac
	unset WINNOW_CAPTURE
	for w_argument; do
		case $w_argument in
		-args | --args | --) break ;;
		-c | -n | -h | -list | -list=* | -json=false) note declined go; return ;;
		esac
	done
	if [ "$w_report" ] && is_stream "$WINNOW_STDOUT" 8>&1; then note seen go; else note declined go; w_report=; fi

	# The last of a repeated flag wins: ours go first, but the filter goes last.
	w_placed=
	for w_argument; do
		shift
		case $w_placed$w_argument in
		-args | --args | --) w_placed=yes; set -- "$@" ${w_narrowed:+"-run=$w_go_filter"} ;;
		esac
		set -- "$@" "$w_argument"
		w_count=$((w_count - 1))
		[ $w_count != 0 ] || set -- "$@" ${w_report:+-json} ${w_fresh:+-count=1}
	done
	[ "$w_placed" ] || set -- "$@" ${w_narrowed:+"-run=$w_go_filter"}
	exec "$w_tool" "$@"
}

cargo_test() {
	w_placed=
	for w_argument; do
		case $w_placed$w_argument in
		test | t) w_placed=yes ;;
		run | r | nextest | xtask) return ;;
		yes--no-run | yes--list | yes--format* | yes-h | yes--help) note declined cargo; return ;;
		esac
	done
	[ "$w_placed" ] || return
	unset WINNOW_CAPTURE
	if ! is_stream "$WINNOW_STDOUT" 8>&1 || ! { is_stream "$WINNOW_STDERR" 8>&2 || is_stream "$WINNOW_STDOUT" 8>&2; }; then
		note declined cargo
		return
	fi
	note seen cargo

	w_placed=
	for w_argument; do
		shift
		case $w_argument in
		-q | --quiet) continue ;; # it would hide the names
		--exact | --no-fail-fast) [ -z "$w_narrowed" ] || continue ;;
		--) w_placed=yes; set -- "$@" ${w_narrowed:+--no-fail-fast} ;;
		esac
		set -- "$@" "$w_argument"
	done
	[ "$w_placed" ] || set -- "$@" ${w_narrowed:+--no-fail-fast --}
	eval "set -- \"\$@\" $w_cargo_filter"
	# Cargo names each binary on stderr, and only one stream keeps that in order with its tests.
	CARGO_TERM_QUIET=false exec "$w_tool" "$@" 2>&1
}

node_test() {
	w_count=0 w_placed=
	w_value=
	for w_argument; do
		# Node's own flags end at the script.
		case $w_value in
		-r | --require | --import | --loader | --env-file | --conditions | --test-*) ;;
		*) [ "${w_argument#-}" != "$w_argument" ] || break ;;
		esac
		w_value=$w_argument
		case $w_argument in
		--test) w_placed=yes ;;
		--test-reporter | --test-reporter=*) w_count=$((w_count + 1)) ;;
		--test-reporter-destination*) w_count=$((w_count - 1)) ;;
		esac
	done
	[ "$w_placed" ] || return
	unset WINNOW_CAPTURE
	# Reporters and destinations are paired by position, and old versions know neither.
	case $NODE_OPTIONS in *--test-reporter*) note declined node:test; return ;; esac
	if [ $w_count -gt 1 ] || ! NODE_OPTIONS='' "$w_tool" --test-reporter=tap --version >/dev/null 2>&1; then
		note declined node:test
		return
	fi
	case "$w_count $*" in
	1*) set -- --test-reporter-destination=stdout "$@" ;;
	*--test-reporter*) ;;
	*)
		# What Node chooses when stdout is no terminal.
		case $("$w_tool" --version) in v1?.* | v2[012].*) w_value=tap ;; *) w_value=spec ;; esac
		set -- --test-reporter=$w_value --test-reporter-destination=stdout "$@"
		;;
	esac
	eval "set -- $w_node_filter \"\$@\""
	exec "$w_tool" --test-reporter="$w_hooks/node/node-test.cjs" --test-reporter-destination=stderr "$@"
}

# A version manager's own shim may search PATH again, and must not come back here.
without "$PATH" "$w_hooks/bin/${w_tool##*/}"
PATH=$w_value

if [ "$WINNOW_CAPTURE" = "$w_hooks" ]; then
	. "$w_hooks/settings.sh"
	case ${w_tool##*/} in
	go) go_test "$@" ;;
	cargo) cargo_test "$@" ;;
	node)
		node_test "$@"
		case $NODE_OPTIONS in
		*"$w_node_option"*) ;;
		*) export NODE_OPTIONS="$w_node_option${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
		esac
		;;
	*) export PYTHONPATH="$w_hooks/python${PYTHONPATH:+:$PYTHONPATH}" ;;
	esac
fi
exec "$w_tool" "$@"
