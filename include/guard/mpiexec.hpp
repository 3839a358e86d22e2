// What differs between the mpiexecs of the two families of MPI library, as launchers of guard's daemon.
#pragma once

#include "base/process.hpp"
#include "base/result.hpp"
#include "guard/site.hpp"

namespace mpid::guard {

using Words = std::vector<std::string>;

class Mpiexec {
 public:
  virtual ~Mpiexec() = default;

  /// For one rank on each host that it knows from the batch system.
  [[nodiscard]] virtual Words one_rank_a_host() const = 0;
  /// For every launch, after the layout.
  [[nodiscard]] virtual Words standing_options() const { return {}; }
  /// Also for a launcher that the user has named.
  virtual void adapt(Launch& /*launch*/) const {}

  /// Whether its own variables tell it the hosts.
  [[nodiscard]] virtual bool is_told_hosts(const Environment& /*environment*/) const { return false; }
  [[nodiscard]] virtual bool uses_srun(const Environment& /*environment*/) const { return true; }
  /// Makes it start a rank on each host to cover in a Slurm job. Returns GuardSettings::planned_hosts, or
  /// fails with the reason, in words.
  virtual Result<std::size_t, std::string> cover(const Allocation& allocation, const Site& site,
                                                 Launch& launch) const = 0;
  /// Tells the user how to give it the file "hosts", which `command` writes.
  [[nodiscard]] virtual std::string host_file_advice(std::string_view command) const = 0;
};

}  // namespace mpid::guard
