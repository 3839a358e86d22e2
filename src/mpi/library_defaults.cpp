#include "mpi/library_defaults.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>

namespace mpid {
namespace {

/// Only the first user namespace maps all user ids.
bool in_user_namespace() {
  std::ifstream map("/proc/self/uid_map");
  std::uint64_t inside = 0;
  std::uint64_t outside = 0;
  std::uint64_t count = 0;
  map >> inside >> outside >> count;
  return map.is_open() && count != std::numeric_limits<std::uint32_t>::max();
}

/// UCX warns of a variable for a transport that it does not use, on standard output, among the records. It
/// has read the switch for that before `main`, so setting a variable would come too late.
void allow_unused_ucx_variables() {
  if (std::getenv("UCX_WARN_UNUSED_ENV_VARS") != nullptr) return;
  using SetOption = int (*)(const char* name, const char* value);
  if (void* function = ::dlsym(RTLD_DEFAULT, "ucs_global_opts_set_value"))
    reinterpret_cast<SetOption>(function)("WARN_UNUSED_ENV_VARS", "n");
}

}  // namespace

LibraryDefaults::LibraryDefaults() {
  allow_unused_ucx_variables();
  // The verdict says why a job is aborted. This shortens MPICH's own line about it.
  set("MPIR_CVAR_SUPPRESS_ABORT_MESSAGE", "1");
  // With TCP keepalive, a cut of 18 s may close an idle connection, and UCX never opens it again. The job has
  // keepalives and deadlines of its own.
  set("UCX_TCP_KEEPIDLE", "inf");
  // Under rootless containers each rank has a user namespace of its own. It then may not open another rank's
  // /proc/PID/fd, nor read its memory, which is what the transport `cma` does.
  if (in_user_namespace()) {
    set("UCX_POSIX_USE_PROC_LINK", "n");
    set("UCX_TLS", "^cma");
    set("OMPI_MCA_btl_vader_single_copy_mechanism", "none");
  }
}

LibraryDefaults::~LibraryDefaults() {
  for (const char* variable : added_) ::unsetenv(variable);
}

void LibraryDefaults::set(const char* variable, const char* value) {
  if (std::getenv(variable) != nullptr) return;
  ::setenv(variable, value, 0);
  added_.push_back(variable);
}

}  // namespace mpid
