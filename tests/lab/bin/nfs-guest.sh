#!/bin/bash
# nfs-guest.sh COMMAND...: boot a User-Mode Linux guest that has no network device, build the lab in it
# with a kernel NFS server and one kernel NFS client per host (nfs-up.sh), run COMMAND and exit with
# its status. The guest sees this machine's files read-only, but for $LAB/guest.
# Needs root and: user-mode-linux nfs-kernel-server nfs-common kmod iproute2 busybox-static.
# HOSTS (2) is the number of test hosts, GUEST_LIMIT (1800) the time limit in seconds.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
((EUID == 0)) || die "needs root"
io=$LAB/guest
rm -rf "$io"
mkdir -p "$io" "$LAB/log"

cat >"$io/init" <<INIT
#!/bin/bash
# The lab's hub covers /run, so the lab's state goes under /dev.
export PATH=/usr/sbin:/usr/bin HOME=/run LAB=/dev/lab TMPDIR=/dev/lab/tmp LAB_IN_GUEST=1
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /run
mkdir -p /run/lib /dev/shm /dev/lab
mount -t tmpfs tmpfs /dev/lab
mkdir /dev/lab/tmp
mount -t hostfs -o ${io@Q} none ${io@Q}
ln -s /proc/self/fd /dev/fd
ln -s /usr/lib/uml/modules /run/lib/modules
modprobe -d /run -a bridge veth nfsd nfsv3 nfsv4
cd ${PWD@Q}
{ ${LAB_BIN@Q}/hosts-up.sh ${HOSTS:-2} && ${LAB_BIN@Q}/nfs-up.sh && ${*@Q}; } </dev/null >${io@Q}/out 2>&1
echo \$? >${io@Q}/status
sync
busybox poweroff -f
INIT
chmod +x "$io/init"

# User-Mode Linux signals its whole process group when it halts, hence setsid.
timeout -s KILL "${GUEST_LIMIT:-1800}" unshare --net --pid --fork --kill-child setsid -w \
  env TMPDIR=/dev/shm linux.uml mem=2G rootfstype=hostfs rootflags=/ ro "init=$io/init" "uml_dir=$io" \
  con=null con0=null,fd:1 </dev/null 2>&1 | cat >"$LAB/log/guest-console" || true
[[ ! -f $io/out ]] || cat "$io/out"
[[ -s $io/status ]] || die "the guest did not finish: see $LAB/log/guest-console"
exit "$(<"$io/status")"
