// A worker's private folder on local disk: the input, the solver's map, and the outputs of the current run.
#pragma once

#include "campaign/worker_actions.hpp"
#include "os/file.hpp"

namespace mpid {

class Workspace {
 public:
  /// Makes a folder under $TMPDIR. Removing it is left to the keeper, which outlives even a killed rank.
  static Io<Workspace> create(std::string input_name);

  /// Removes all that the last run has left but the solver's maps, and puts the input and an output folder
  /// there.
  Io<Done> prepare(std::string_view input);
  /// The target may still be running. The listing ends after `limit` entries.
  [[nodiscard]] campaign::OutputListing list_outputs(std::uint64_t limit) const;
  /// Fails if the disk is full.
  [[nodiscard]] Io<campaign::OutputsRead> read_outputs(const campaign::RunOutputs& outputs) const;
  void reset_solver() const;
  void clear_control_map() const;
  /// A map that cannot be written is an empty one to the solver, and a full disk shows in `read_outputs`.
  void write_solver_map(const campaign::Bits& bits) const;
  [[nodiscard]] campaign::Bits read_solver_map() const;
  /// Leaves nothing but the input.
  [[nodiscard]] Io<Done> prepare_replay(std::string_view input) const;

  [[nodiscard]] const std::string& path() const { return folder_.name(); }
  [[nodiscard]] campaign::RunPaths run_paths() const;

 private:
  Workspace(Descriptor folder, std::string input_name)
      : folder_(std::move(folder)), input_name_(std::move(input_name)) {}

  [[nodiscard]] std::string outputs_name() const { return "outputs-" + std::to_string(runs_); }
  [[nodiscard]] Io<Done> check_space(bool by_writing) const;
  void remove_outputs() const;
  [[nodiscard]] Io<Done> remove_all_but_maps() const;

  Descriptor folder_;
  std::string input_name_;
  std::uint64_t runs_ = 0;
};

}  // namespace mpid
