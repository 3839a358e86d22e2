// The real Disk: the probe, and the experiments' files in one scratch folder under DIR.
#pragma once

#include <map>

#include "lockfs/lock_process.hpp"
#include "lockfs/probe.hpp"
#include "lockfs/shared_mapping.hpp"
#include "proof/disk.hpp"

namespace mpid {

class ScratchDisk final : public Disk {
 public:
  ScratchDisk(ProbeConfig config, const std::string& start_id)
      : config_(std::move(config)), scratch_(".symcc-litmus-" + start_id) {}

  ProbeReport probe() override { return probe_file_system(config_); }
  Io<std::string> perform(const ScratchFile& file, const Op& op) override;

 private:
  Io<std::string> perform_by_path(const Descriptor& directory, const ScratchFile& file, const Op& op);
  Io<std::string> through_mapping(const Descriptor& descriptor, const ScratchFile& file, const Op& op);
  Io<Done> close(const ScratchFile& file);
  Io<Done> open(const Descriptor& directory, const ScratchFile& file, int flags);
  Io<Done> lock_in_child(const Descriptor& directory, const ScratchFile& file, bool brief);
  [[nodiscard]] std::string path_of(const ScratchFile& file) const { return scratch_ + "/" + file.name(); }

  ProbeConfig config_;
  std::string scratch_;
  std::map<ScratchFile, Descriptor> open_;
  std::map<ScratchFile, SharedMapping> mappings_;
  std::map<ScratchFile, std::unique_ptr<LockProcess>> children_;
};

}  // namespace mpid
