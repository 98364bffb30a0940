# shellcheck disable=SC2154 # shim.sh reads this file, and sets the w_ variables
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
	w_form= w_piped=
	{ w_stdout=$(ls -diL /dev/fd/8 2>/dev/null); } 8>&1
	is_stream "$w_stdout" 8>&2 || w_form="-v apart=1"
	if is_stream "$WINNOW_STDOUT" 8>&1 && { [ -z "$w_form" ] || is_stream "$WINNOW_STDERR" 8>&2; }; then
		note seen cargo
		: >"$w_hooks/recordings/direct"
	elif can_record; then
		w_piped=yes
	else
		note declined cargo
		return
	fi

	w_placed=
	for w_argument; do
		shift
		case $w_argument in
		-q | --quiet) w_form="$w_form -v quiet=1"; continue ;; # it would hide the names
		--exact | --no-fail-fast) [ -z "$w_narrowed" ] || continue ;;
		--) w_placed=yes; set -- "$@" ${w_narrowed:+--no-fail-fast} ;;
		esac
		set -- "$@" "$w_argument"
	done
	[ "$w_placed" ] || set -- "$@" ${w_narrowed:+--no-fail-fast --}
	eval "set -- \"\$@\" $w_cargo_filter"
	# Cargo names each binary on stderr, and only one stream keeps that in order with its tests.
	export CARGO_TERM_QUIET=false
	[ "$w_piped" ] || exec "$w_tool" "$@" 2>&1
	record cargo "$@"
}
w_run() { "$w_tool" "$@" 2>&1; }
cargo_test "$@"
