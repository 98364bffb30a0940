# kills prints how many of the container's processes the kernel has killed for memory, under either version of cgroups.
kills() {
	for file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
		[ ! -r "$file" ] || while read -r name count; do
			[ "$name" != oom_kill ] || echo "$count"
		done <"$file"
	done
}
