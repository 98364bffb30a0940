# Usage: sh enter.sh LAYERS SCRATCH, as the first process of new namespaces, so that all it starts ends with it.
# Puts a copy-on-write layer over the container's whole root, and runs SCRATCH/command.sh there.
set -e
layers=$1 scratch=$2 root=$1/root
mount -t overlay -o "lowerdir=$layers/caches:$layers/all:/,upperdir=$layers/upper,workdir=$layers/work" overlay "$root"
mkdir -p "$root/proc" "$root/dev" "$root/sys" "$root$scratch"
mount -t proc -o nosuid,nodev,noexec proc "$root/proc"
# What the engine hid or made read-only in /proc stays so.
while read -r _ point _; do
	case $point in /proc/*) mount --bind "$point" "$root$point" ;; esac
done <<END
$(cat /proc/mounts)
END
mount --rbind /dev "$root/dev"
mount -t tmpfs -o nosuid,nodev,mode=1777 shm "$root/dev/shm"
mount --rbind /sys "$root/sys"
mount --bind "$scratch" "$root$scratch"
for file in /etc/hosts /etc/hostname /etc/resolv.conf; do
	[ ! -e "$file" ] || cp --remove-destination "$file" "$root$file"
done
# Unlike chroot, this leaves browsers able to make their own namespaces.
cd "$root"
pivot_root . ".$layers"
umount -l "$layers"
# Without SYS_ADMIN the command cannot get beneath its layer.
exec setpriv --bounding-set -sys_admin --inh-caps -sys_admin /bin/sh "$scratch/command.sh"
