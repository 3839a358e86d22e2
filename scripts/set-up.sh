# shellcheck shell=bash
# What the other scripts need to get from a fresh clone to a built program. Source it; do not run it.
# It sets ROOT, BUILD_DIR and, once the program is built, MPIEXEC. MPI chooses the library, as Meson's option does.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD_DIR=$(realpath -m "${BUILD_DIR:-$ROOT/build}")
export BUILD_DIR

declare -A PACKAGES=(
  [build]="g++ meson ninja-build pkg-config libsodium-dev libspdlog-dev nlohmann-json3-dev libcli11-dev catch2"
  [mpich]="mpich libmpich-dev"
  [ompi]="openmpi-bin libopenmpi-dev"
  [test]="python3-pytest python3-pytest-xdist python3-jsonschema python3-psutil procps man-db afl++
          libclang-rt-dev environment-modules"
  # What only `scripts/test --long` builds with, beside micromamba.
  [long]="git patchelf dpkg-dev"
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
  # A conda environment, such as that of environment.yml, brings its own tools.
  [[ ! -x ${CONDA_PREFIX:-/nowhere}/bin/meson ]] || return 0
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu: going on with the packages that are there." >&2
    return
  fi
  for group; do
    # An MPI that the user names by its wrapper is there already.
    [[ $group != build ]] || missing_of "${MPI:-mpich}"
    missing_of "$group"
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "Only root can install ${missing[*]}. docs/installing.md has a route without root." >&2
    return
  fi
  echo "Installing ${missing[*]}" >&2
  apt_install_without_starting "${missing[@]}"
}

missing_of() {
  for package in ${PACKAGES[$1]:-}; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
}

# The value for Meson's option `mpi`. A wrapper comes first in conda, whose mpich.pc names a library that is not there.
find_mpi() {
  if [[ -n ${MPI:-} ]]; then
    echo "$MPI"
  elif [[ ! -x ${CONDA_PREFIX:-/nowhere}/bin/mpicc ]] && pkg-config --exists mpich; then
    echo mpich
  else
    echo mpicc
  fi
}

# configure [OPTION...]: sets BUILD_DIR up, unless that is done.
# shellcheck disable=SC2120  # The scripts that source this give options.
configure() {
  if [[ ! -f $BUILD_DIR/build.ninja ]]; then
    meson setup "$BUILD_DIR" "$ROOT" -Dmpi="$(find_mpi)" "$@"
  elif [[ -n ${MPI:-} ]]; then
    meson configure "$BUILD_DIR" -Dmpi="$MPI"
  fi
}

# Whether two ranks run under the launcher $1. It leaves what they said in `complaint`.
joins_ranks() {
  local folder status=0
  folder=$(mktemp -d)
  complaint=$(timeout 120 "$1" -n 2 "$BUILD_DIR/symcc-mpid" "$folder" --generations 0 --local-probe-timeout 60 \
    2>&1 >/dev/null </dev/null) || status=$?
  rm -rf "$folder"
  return "$status"
}

own_launcher() { "$BUILD_DIR/symcc-mpid" --version | sed -n 's/^Launcher: //p'; }

# build TARGET...: builds the program and those Ninja targets, with an MPI library and a launcher that work together.
build() {
  local chosen=${MPIEXEC:-} complaint
  configure && ninja -C "$BUILD_DIR" symcc-mpid "$@" || return
  export MPIEXEC=${chosen:-$(own_launcher)}
  [[ -n $MPIEXEC ]] || { echo "No mpiexec belongs to this MPI library: set MPIEXEC." >&2; return 1; }
  # Otherwise Open MPI refuses root, and more ranks than there are cores.
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  if joins_ranks "$MPIEXEC"; then return; fi
  if [[ -n $chosen${MPI:-} || $complaint != *"do not match"* ]]; then
    printf 'Two ranks do not run under %s:\n%s\n' "$MPIEXEC" "$complaint" >&2
    return 1
  fi
  echo "$MPIEXEC does not join the ranks of its own library, so this build goes on with Open MPI." >&2
  install_packages ompi && MPIEXEC='' MPI=ompi build "$@" || return
  MPIEXEC=$(own_launcher)
}
