// The real Disk: the probe, and the experiments' files in one scratch folder.
#pragma once

#include <map>
#include <optional>

#include "lockfs/lock_process.hpp"
#include "lockfs/probe.hpp"
#include "lockfs/shared_mapping.hpp"
#include "lockfs/witness_files.hpp"
#include "proof/disk.hpp"
#include "proof/scratch_names.hpp"

namespace mpid {

class ScratchDisk final : public Disk {
 public:
  /// `id` ends the name of the scratch folder.
  ScratchDisk(ProbeConfig config, const std::string& id)
      : config_(std::move(config)), scratch_(std::string(kLitmusPrefix) + id) {}

  /// Also starts the sweep of what killed jobs have left.
  ProbeReport probe() override;
  Io<std::string> perform(const ScratchFile& file, const Op& op) override;
  WitnessReport look(const LookForWitnesses& request) override;
  void end_request() override { folder_.reset(); }

 private:
  [[nodiscard]] Io<Done> make_or_remove_scratch(Call call) const;
  [[nodiscard]] Io<Descriptor> open_scratch(int flags) const;
  Io<std::string> perform_by_path(const Descriptor& folder, const ScratchFile& file, const Op& op);
  Io<std::string> through_mapping(const Descriptor& descriptor, const ScratchFile& file, const Op& op);
  void close_all();
  Io<Done> close(const ScratchFile& file);
  Io<Done> open(const Descriptor& folder, const ScratchFile& file, int flags);
  Io<Done> lock_in_child(const Descriptor& folder, const ScratchFile& file);

  ProbeConfig config_;
  std::string scratch_;
  /// The scratch folder. Its path is resolved once for each request, since each part of a path can cost a
  /// call to the server. Kept for longer, it would lead to the old mount after a remount.
  std::optional<Descriptor> folder_;
  std::map<ScratchFile, Descriptor> open_;
  std::map<ScratchFile, SharedMapping> mappings_;
  std::map<ScratchFile, std::unique_ptr<LockProcess>> children_;
  WitnessFiles witness_files_{config_.directory};
  WitnessClient witnesses_{witness_files_};
};

}  // namespace mpid
