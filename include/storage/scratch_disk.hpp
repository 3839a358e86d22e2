// The real file system behind the proof: the probe, and the litmus's files in one scratch folder under DIR.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "proof/disk.hpp"
#include "storage/lock_process.hpp"
#include "storage/probe.hpp"

namespace mpid {

class ScratchDisk final : public Disk {
 public:
  ScratchDisk(ProbePlan plan, const std::string& start_id);

  ProbeReport probe() override { return probe_file_system(plan_); }
  CallStatus make_scratch() override;
  CallStatus remove_scratch() override;

  CallStatus create(const LockFile& file) override;
  CallStatus open(const LockFile& file) override;
  void close(const LockFile& file) override { open_.erase(file); }
  void close_all() override;

  CallStatus try_lock(const LockFile& file) override;
  CallStatus unlock(const LockFile& file) override;
  CallStatus write(const LockFile& file, std::string_view content) override;
  CallStatus read(const LockFile& file, std::string& content) override;
  CallStatus compare_with_path(const LockFile& file, bool& same) override;

  CallStatus lock_in_child(const LockFile& file) override;
  void kill_child(const LockFile& file) override { children_.erase(file); }

 private:
  [[nodiscard]] Io<Descriptor> directory() const;
  [[nodiscard]] std::string path_of(const LockFile& file) const;
  CallStatus open_with(const LockFile& file, int flags);
  /// A file that is not open gives a descriptor on which every call fails.
  [[nodiscard]] const Descriptor& descriptor(const LockFile& file) const;

  ProbePlan plan_;
  std::string scratch_;
  bool made_scratch_ = false;
  std::map<LockFile, Descriptor> open_;
  std::map<LockFile, std::unique_ptr<LockProcess>> children_;
  Descriptor none_;
};

}  // namespace mpid
