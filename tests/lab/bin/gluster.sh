# shellcheck shell=bash
# What the GlusterFS scripts share. Source it inside the hub, where it starts glusterd.
data=$LAB/data/gluster
mkdir -p "$data/state" "$LAB/log/gluster" /run/gluster
mountpoint -q /var/lib/glusterd || mount --bind "$data/state" /var/lib/glusterd
mountpoint -q /var/log/glusterfs || mount --bind "$LAB/log/gluster" /var/log/glusterfs
g() { gluster --mode=script "$@" >/dev/null; }
g volume list 2>/dev/null || { glusterd -p /run/glusterd.pid; retry 30 g volume list; }

# start_volume VOLUME [OPTION VALUE]...: a volume of one brick. Restarts the brick if it is dead.
start_volume() {
  if ! g volume info "$1" 2>/dev/null; then
    g volume create "$1" "hub:$data/brick-$1" force
    (($# == 1)) || g volume set "$@"
  fi
  g volume start "$1" force
}

# mount_volume VOLUME NAME [CLIENT-OPTION...]: a client on each test host, at /mnt/NAME.
mount_volume() {
  local host
  mkdir -p "/mnt/$2"
  for host in $(hosts); do
    mounted "$host" "/mnt/$2" && continue
    on "$host" glusterfs --volfile-server=hub "--volfile-id=$1" "--log-file=$LAB/log/gluster/$host-$2.log" \
      "${@:3}" "/mnt/$2"
    retry 30 on "$host" stat "/mnt/$2/."
  done
}
