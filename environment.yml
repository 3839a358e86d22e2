# The tools and libraries that build and run symcc-mpid, from conda-forge and without root. docs/installing.md has the steps.
name: symcc-mpid
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx
  - sysroot_linux-64=2.28  # The program then runs on RHEL 8 and on all that is newer.
  - meson
  - ninja
  - pkg-config
  - mpich
  - libsodium
  - spdlog>=1.12  # It brings the fmt that fits it. Older ones have a copy of their own, which clashes.
  - nlohmann_json
  - cli11
  - catch2
