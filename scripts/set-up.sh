# shellcheck shell=bash
# What the other scripts need to get from a fresh clone to a built program. Source it; do not run it.
# It sets ROOT, BUILD_DIR and, once packages are installed, MPIEXEC.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD_DIR=$(realpath -m "${BUILD_DIR:-$ROOT/build}")
export BUILD_DIR

declare -A PACKAGES=(
  [build]="g++ meson ninja-build pkg-config mpich libmpich-dev libsodium-dev libspdlog-dev
           nlohmann-json3-dev libcli11-dev catch2"
  [test]="python3-pytest python3-pytest-xdist python3-jsonschema python3-psutil procps man-db afl++
          libclang-rt-dev"
  # Servers, which only ever run inside the lab. `prometheus` is there for promtool, and `systemd` for
  # systemd-analyze.
  [lab]="iproute2 nftables socat glusterfs-server glusterfs-client moosefs-master moosefs-chunkserver
         moosefs-client bindfs sshfs openssh-sftp-server slurmctld slurmd slurm-client munge user-mode-linux
         nfs-kernel-server nfs-common kmod ceph-mon ceph-osd ceph-mds ceph-fuse samba prometheus systemd logrotate"
  # The file systems that only `scripts/test --lab --long` mounts.
  [lab-long]="nfs-ganesha nfs-ganesha-vfs diod gfs2-utils corosync dlm-controld ocfs2-tools radosgw s3fs curl"
  [applications]="python3-h5py-serial python3-filelock git"
  [lint]="git clang-format clang-tidy shellcheck flake8 mypy"
  [deb]="dpkg-dev"
)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Debian starts a service when it installs it, unless policy-rc.d objects. A site's own policy stands.
apt_install_without_starting() (
  policy=/usr/sbin/policy-rc.d
  if [[ ! -e $policy ]]; then
    trap 'as_root rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$policy"
  fi
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "$@" >/dev/null
)

# install_packages GROUP...: installs what is missing of those groups of PACKAGES. Needs root only then.
install_packages() {
  local group package missing=()
  if command -v dpkg-query >/dev/null; then
    for group; do
      for package in ${PACKAGES[$group]}; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
          missing+=("$package")
      done
    done
  else
    echo "This is not Debian or Ubuntu: going on with the packages that are there." >&2
  fi
  if ((${#missing[@]})); then
    echo "Installing ${missing[*]}" >&2
    apt_install_without_starting "${missing[@]}"
  fi
  # Where Open MPI is installed too, plain mpiexec is Open MPI's.
  MPIEXEC=${MPIEXEC:-$(command -v mpiexec.mpich || echo mpiexec)}
  export MPIEXEC
}

# build TARGET...: configures BUILD_DIR unless that is done, and builds Ninja targets, such as "all".
build() {
  [[ -f $BUILD_DIR/build.ninja ]] || meson setup "$BUILD_DIR" "$ROOT"
  ninja -C "$BUILD_DIR" "$@"
}
