// Sorts records by their starts, of which one file may hold many: restarts, and jobs that run side by side.
#pragma once

#include <list>
#include <map>

#include "report/start_summary.hpp"

namespace mpid {

/// Longer lines are skipped. Start-up writes about a kilobyte for each host.
inline constexpr std::size_t kLongestRecord = std::size_t{32} << 20U;

class RecordReader {
 public:
  static constexpr std::size_t kStartsKept = 4096;

  struct Start {
    StartSummary summary;
    /// Records are counted, which orders starts without their clocks. It is 0 if this one's start-up proof
    /// is not among them.
    std::uint64_t start_up_record = 0;
    std::uint64_t last_record = 0;
    bool awaits_metrics = false;  ///< Its last record was a qualification.
  };

  explicit RecordReader(HostKey own_host) : own_host_(std::move(own_host)) {}
  RecordReader() = default;
  RecordReader(const RecordReader&) = delete;

  /// A line without a complete record is skipped.
  void read(std::string_view line);

  /// In the order in which they began.
  [[nodiscard]] const std::list<Start>& starts() const { return starts_; }
  /// Null before the first record that names a start.
  [[nodiscard]] const StartSummary* last_start() const {
    return starts_.empty() ? nullptr : &starts_.back().summary;
  }
  [[nodiscard]] const StartSummary* find(const std::string& id) const {
    return by_id_.contains(id) ? &by_id_.at(id)->summary : nullptr;
  }
  /// How many have made room for others. Those that stopped as planned do so first.
  [[nodiscard]] std::uint64_t forgotten() const { return forgotten_; }
  /// How many lines began like a record, but could not be parsed.
  [[nodiscard]] std::uint64_t damaged() const { return damaged_; }

 private:
  void take_record(const nlohmann::json& record);
  void take_metrics(const nlohmann::json& record);
  void add_start(const std::string& id);

  HostKey own_host_;
  std::list<Start> starts_;
  std::map<std::string, std::list<Start>::iterator> by_id_;
  Start* last_heard_ = nullptr;
  std::uint64_t records_ = 0;
  std::uint64_t forgotten_ = 0;
  std::uint64_t damaged_ = 0;
};

}  // namespace mpid
