// Open MPI's mpiexec gets the hosts of a Slurm job from guard, and calls srun itself.
#pragma once

#include "guard/mpiexec.hpp"

namespace mpid::guard {

class OpenMpi final : public Mpiexec {
 public:
  [[nodiscard]] Words one_rank_a_host() const override { return {"--map-by", "ppr:1:node"}; }
  [[nodiscard]] Words standing_options() const override;
  void adapt(Launch& launch) const override;
  Result<std::size_t, std::string> cover(const Allocation& allocation, const Site& site,
                                         Launch& launch) const override;
  [[nodiscard]] std::string host_file_advice(std::string_view command) const override;
};

}  // namespace mpid::guard
