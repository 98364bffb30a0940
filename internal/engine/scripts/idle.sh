# A container's first process. Its input ends when winnow closes it or dies, and the container ends with it.
share=${0%/*}
. "$share/kills.sh"
echo ready
read -r _
echo "kills $(kills)" >>"$share/notes"
chmod -R a+rwX "$share" 2>/dev/null
exit 0
