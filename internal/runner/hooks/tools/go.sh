# shellcheck disable=SC2154 # shim.sh reads this file, and sets the w_ variables

# go_is_package BEFORE ARGUMENT knows a pattern by its form, unless it is a flag's value.
go_is_package() {
	case $1 in -C | -o | -exec | -toolexec | -modfile | -overlay | -trace | -run | -skip | -*pkg | -*dir | -*profile) return 1 ;; esac
	case $2 in . | ./* | [!-]*/...) ;; *) return 1 ;; esac
}

go_packages() {
	w_before=
	for w_argument; do
		! go_is_package "$w_before" "$w_argument" || printf '%s\n' "$w_argument"
		w_before=$w_argument
	done
}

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
	# Go's test cache knows nothing of the programs that a test starts, but it does note a look at PATH.
	PATH=$PATH:$w_hooks/none
	w_form= w_asked= w_piped=
	case " $GOFLAGS " in *" -json "*) w_asked=json ;; *" -v "*) w_asked=verbose ;; esac
	for w_argument; do
		case $w_argument in
		-json | --json | -json=true) w_asked=json ;;
		-v | --v | -v=true | -test.v | -bench | -bench=*) w_asked=${w_asked:-verbose} ;;
		. | all | [!-]*/*) w_form="-v listed=1" ;;
		-args | --args | --) break ;;
		-c | -n | -h | -list | -list=* | -json=false) note declined go; return ;;
		esac
	done
	if [ "$w_report" ] && is_stream "$WINNOW_STDOUT" 8>&1; then
		note seen go
	elif [ "$w_report" ] && can_record; then
		w_piped=yes w_form="$w_form -v form=$w_asked"
	else
		note declined go
		w_report=
	fi

	w_kept=
	[ -z "$w_go_packages" ] || [ $w_count != 1 ] || w_kept=$(go_packages "$@" | xargs "$w_tool" list -e -find 2>/dev/null | grep -Fx "$w_go_packages")
	w_listed=$w_kept w_before=

	# The last of a repeated flag wins: ours go first, but the filter goes last.
	w_placed=
	for w_argument; do
		shift
		case $w_placed$w_argument in
		-args | --args | --) w_placed=yes; set -- "$@" ${w_narrowed:+"-run=$w_go_filter"} ;;
		# -json implies it, and beside it a test's own text would be read as results.
		-v | --v | -v=true | -test.v) [ -z "$w_report" ] || continue ;;
		esac
		if [ "$w_kept" ] && [ -z "$w_placed" ] && go_is_package "$w_before" "$w_argument"; then
			# shellcheck disable=SC2086 # import paths have no blanks
			set -- "$@" $w_listed
			w_listed=
		else
			set -- "$@" "$w_argument"
		fi
		w_before=$w_argument
		w_count=$((w_count - 1))
		[ $w_count != 0 ] || set -- "$@" ${w_report:+-json} ${w_fresh:+-count=1}
	done
	[ "$w_placed" ] || set -- "$@" ${w_narrowed:+"-run=$w_go_filter"}
	[ "$w_piped" ] || exec "$w_tool" "$@"
	record go "$@"
}
w_run() { "$w_tool" "$@"; }
go_test "$@"
