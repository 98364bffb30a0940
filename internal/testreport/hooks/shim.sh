# Usage: sh shim.sh TOOL ARGUMENTS...
# Runs the tool, asking it for per-test results if this call runs tests.
# The variables are unset first so that none is exported by accident.
unset hooks tool count argument value placed report fresh narrowed go_filter cargo_filter node_filter node_option
hooks=${0%/*}
tool=$1
shift

# without LIST ENTRY sets value to the colon-separated list less that entry.
without() {
	value=:$1:
	while :; do
		case $value in
		*":$2:"*) value=${value%%":$2:"*}:${value#*":$2:"} ;;
		*) break ;;
		esac
	done
	value=${value#:}
	value=${value%:}
}

note() { printf '{"kind":"%s","runner":"%s"}\n' "$1" "$2" >>"$hooks/events.jsonl"; }

# Is descriptor 8 that stream of the whole command? If not, something else reads it and may rely on its form.
is_stream() { [ -n "$1" ] && [ "$(ls -diL /dev/fd/8 2>/dev/null)" = "$1" ]; }

go_test() {
	if [ "$1" = test ]; then count=1
	elif [ "$1" = -C ] && [ "$3" = test ]; then count=3
	elif [ "$2" = test ] && [ "${1#-C=}" != "$1" ]; then count=2
	else return
	fi
	[ "$2" != -C ] || count=3
	[ "${2#-C=}" = "$2" ] || count=2
	unset WINNOW_CAPTURE
	for argument; do
		case $argument in
		-args | --args | --) break ;;
		-c | -n | -h | -list | -list=* | -json=false) note declined go; return ;;
		esac
	done
	if [ "$report" ] && is_stream "$WINNOW_STDOUT" 8>&1; then note seen go; else note declined go; report=; fi

	# The last of a repeated flag wins: ours go first, but the filter goes last.
	placed=
	for argument; do
		shift
		case $placed$argument in
		-args | --args | --) placed=yes; set -- "$@" ${narrowed:+"-run=$go_filter"} ;;
		esac
		set -- "$@" "$argument"
		count=$((count - 1))
		[ $count != 0 ] || set -- "$@" ${report:+-json} ${fresh:+-count=1}
	done
	[ "$placed" ] || set -- "$@" ${narrowed:+"-run=$go_filter"}
	exec "$tool" "$@"
}

cargo_test() {
	placed=
	for argument; do
		case $placed$argument in
		test | t) placed=yes ;;
		run | r | nextest | xtask) return ;;
		yes--no-run | yes--list | yes--format* | yes-h | yes--help) note declined cargo; return ;;
		esac
	done
	[ "$placed" ] || return
	unset WINNOW_CAPTURE
	if ! is_stream "$WINNOW_STDOUT" 8>&1 || ! { is_stream "$WINNOW_STDERR" 8>&2 || is_stream "$WINNOW_STDOUT" 8>&2; }; then
		note declined cargo
		return
	fi
	note seen cargo

	placed=
	for argument; do
		shift
		case $argument in
		-q | --quiet) continue ;; # it would hide the names
		--exact | --no-fail-fast) [ -z "$narrowed" ] || continue ;;
		--) placed=yes; set -- "$@" ${narrowed:+--no-fail-fast} ;;
		esac
		set -- "$@" "$argument"
	done
	[ "$placed" ] || set -- "$@" ${narrowed:+--no-fail-fast --}
	eval "set -- \"\$@\" $cargo_filter"
	# Cargo names each binary on stderr, and only one stream keeps that in order with its tests.
	CARGO_TERM_QUIET=false exec "$tool" "$@" 2>&1
}

node_test() {
	count=0 placed=
	for argument; do
		case $argument in
		--test) placed=yes ;;
		--test-reporter | --test-reporter=*) count=$((count + 1)) ;;
		--test-reporter-destination*) count=$((count - 1)) ;;
		esac
	done
	[ "$placed" ] || return
	unset WINNOW_CAPTURE
	# Reporters and destinations are paired by position, and old versions know neither.
	case $NODE_OPTIONS in *--test-reporter*) note declined node:test; return ;; esac
	if [ $count -gt 1 ] || ! NODE_OPTIONS='' "$tool" --test-reporter=tap --version >/dev/null 2>&1; then
		note declined node:test
		return
	fi
	case "$count $*" in
	1*) set -- --test-reporter-destination=stdout "$@" ;;
	*--test-reporter*) ;;
	*)
		# What Node chooses when stdout is no terminal.
		case $("$tool" --version) in v1?.* | v2[012].*) value=tap ;; *) value=spec ;; esac
		set -- --test-reporter=$value --test-reporter-destination=stdout "$@"
		;;
	esac
	eval "set -- $node_filter \"\$@\""
	exec "$tool" --test-reporter="$hooks/node/node-test.cjs" --test-reporter-destination=stderr "$@"
}

# A version manager's own shim may search PATH again, and must not come back here.
without "$PATH" "$hooks/bin/${tool##*/}"
PATH=$value

if [ "$WINNOW_CAPTURE" = "$hooks" ]; then
	. "$hooks/settings.sh"
	case ${tool##*/} in
	go) go_test "$@" ;;
	cargo) cargo_test "$@" ;;
	node | tsx)
		node_test "$@"
		case $NODE_OPTIONS in
		*"$node_option"*) ;;
		*) export NODE_OPTIONS="$node_option${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
		esac
		;;
	*) export PYTHONPATH="$hooks/python${PYTHONPATH:+:$PYTHONPATH}" ;;
	esac
fi
exec "$tool" "$@"
