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
cargo_test "$@"
