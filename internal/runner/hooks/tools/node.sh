# shellcheck disable=SC2154 # shim.sh reads this file, and sets the w_ variables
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
node_test "$@"
