#!/bin/bash
# Ceph's S3 gateway on the hub, and one bucket through s3fs on each test host, at /mnt/s3fs.
# Needs root, what ceph-up.sh needs, and: radosgw s3fs curl.
set -euo pipefail
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
enter_hub "$@"
"$LAB_BIN/ceph-up.sh"
data=$LAB/data/s3fs url=http://$HUB_IP:7480
mkdir -p "$data" /mnt/s3fs
clean=(env -i "PATH=$PATH" "HOME=$data")   # None of the user's keys or proxies.

if [[ ! -f $data/key ]]; then
  radosgw-admin user create --uid lab --display-name lab --access-key lab --secret-key lab >/dev/null
  (umask 077; echo lab:lab >"$data/key")
fi
listening 7480 ||
  radosgw --rgw-frontends "beast endpoint=$HUB_IP:7480" --rgw-data "$data" --rgw-thread-pool-size 16
retry 120 "${clean[@]}" curl -fsS -m 30 -X PUT --aws-sigv4 aws:amz:us-east-1:s3 --user lab:lab \
  -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$url/lab"

for host in $(hosts); do
  mounted "$host" /mnt/s3fs ||
    on "$host" "${clean[@]}" s3fs lab /mnt/s3fs -o "url=$url,use_path_request_style,passwd_file=$data/key"
  # s3fs meets its server only once it has detached, and unmounts if that goes wrong.
  on "$host" sh -c 'ls /mnt/s3fs >/dev/null && mountpoint -q /mnt/s3fs' || die "s3fs gave up on $host"
done
