// A worker's private folder on local disk: the input, the solver's map, and the outputs of the current run.
#pragma once

#include <optional>

#include "campaign/values.hpp"
#include "storage/file.hpp"

namespace mpid {

struct OutputLimits {
  std::uint64_t file_bytes = 0;
  std::uint64_t total_bytes = 0;
  std::uint64_t objects = 0;
};

struct Harvest {
  std::vector<campaign::Input> outputs;
  bool wrote = false;
  bool dropped = false;     ///< Something that the target wrote is not among the outputs.
  std::string objection{};  ///< Why the input must be set aside.
};

class Workspace {
 public:
  /// Makes a folder under $TMPDIR. Removing it is left to the keeper, which outlives even a killed rank.
  static Io<Workspace> create(OutputLimits limits);

  /// Replaces the last run's input and output folder.
  Io<Done> prepare(std::string_view input);
  /// How the output folder breaks a limit on a whole result, if it does. The target may still be running.
  [[nodiscard]] std::optional<std::string> excess() const;
  /// Fails if the disk is full, since a target writes short files there and says nothing.
  Io<Harvest> harvest(bool last_may_be_torn);
  void reset_solver_map() const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string input_path() const;
  [[nodiscard]] std::string outputs_path() const;
  [[nodiscard]] std::string solver_map_path() const;

 private:
  struct Entry {
    std::string name;
    struct stat status;
  };

  Workspace(std::string path, Descriptor folder, OutputLimits limits);

  [[nodiscard]] std::string outputs_name() const;
  [[nodiscard]] Io<Done> check_space(bool by_writing) const;
  [[nodiscard]] Io<Harvest> read_outputs(bool last_may_be_torn) const;
  void remove_outputs() const;

  std::string path_;
  Descriptor folder_;
  OutputLimits limits_;
  std::uint64_t runs_ = 0;
};

}  // namespace mpid
