// A worker's private folder on local disk: the input, the solver's map, and the outputs of the current run.
#pragma once

#include "campaign/run.hpp"
#include "os/file.hpp"

namespace mpid {

class Workspace {
 public:
  /// Makes a folder under $TMPDIR. Removing it is left to the keeper, which outlives even a killed rank.
  static Io<Workspace> create();

  /// Replaces the last run's input and output folder.
  Io<Done> prepare(std::string_view input);
  /// The target may still be running. The listing ends after `limit` entries.
  [[nodiscard]] campaign::OutputListing list_outputs(std::uint64_t limit) const;
  /// Fails if the disk is full.
  [[nodiscard]] Io<campaign::OutputsRead> read_outputs(const campaign::RunOutputs& outputs) const;
  void reset_solver() const;

  [[nodiscard]] const std::string& path() const { return folder_.name(); }
  [[nodiscard]] campaign::RunPaths run_paths() const;

 private:
  explicit Workspace(Descriptor folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::string outputs_name() const { return "outputs-" + std::to_string(runs_); }
  [[nodiscard]] Io<Done> check_space(bool by_writing) const;
  void remove_outputs() const;

  Descriptor folder_;
  std::uint64_t runs_ = 0;
};

}  // namespace mpid
