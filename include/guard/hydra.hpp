// Hydra, MPICH's mpiexec, starts a proxy on each host with a single srun, which reaches neither the other
// groups of a heterogeneous job nor a host outside the job. So under Slurm guard gives Hydra the hosts, and
// names this program as its srun. Called as that, the program runs `proxy_commands`.
#pragma once

#include "guard/mpiexec.hpp"

namespace mpid::guard {

class Hydra final : public Mpiexec {
 public:
  [[nodiscard]] Words one_rank_a_host() const override { return {"-ppn", "1"}; }
  [[nodiscard]] bool is_told_hosts(const Environment& environment) const override;
  [[nodiscard]] bool uses_srun(const Environment& environment) const override;
  Result<std::size_t, std::string> cover(const Allocation& allocation, const Site& site,
                                         Launch& launch) const override;
  [[nodiscard]] std::string host_file_advice(std::string_view command) const override;
};

/// The commands that together start all of Hydra's proxies: one for guard's host if that is outside the job,
/// and one srun for each group. Empty unless `arguments` are those of Hydra's call in a planned launch.
std::vector<Words> proxy_commands(const Words& arguments, const Environment& environment);

}  // namespace mpid::guard
