// The life of one rank of `watch`, `check`, `audit` or `run`, from MPI_Init to its exit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/settings.hpp"

namespace mpid {

/// What a rank made of its command line and environment. Only rank 0's counts.
struct Invocation {
  /// Beside a problem, whatever could be read: the verdict still goes to the metrics file.
  Settings settings{};
  std::optional<std::string> problem{};  ///< Why the job must exit 64.
  std::vector<std::string> warnings{};
  std::string batch_job_id{};
  bool colour = false;
  bool json = false;  ///< For the report of `audit`.
  std::string version{};
};

/// Call it before any thread exists.
[[noreturn]] void run_rank(const Invocation& invocation);

}  // namespace mpid
