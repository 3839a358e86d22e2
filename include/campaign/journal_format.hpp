// The bytes of a journal: a header that names the version, then records of one size, each with a checksum.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "campaign/values.hpp"

namespace mpid::campaign {

inline constexpr std::string_view kJournalHeader = "symcc-journal-v1\n";
inline constexpr std::size_t kRecordBytes = 45;

/// Whether the first bytes of a journal name another version. A torn or damaged header names none.
bool is_foreign_journal(std::string_view header);

std::string encode_records(const std::vector<DoneRecord>& records);

/// Leaves out a torn tail and damaged records: the worst that follows is that their inputs run again.
std::vector<DoneRecord> decode_records(std::string_view bytes);

/// A solver log has no header. Each of its records has a length before it, and a checksum after it.
std::string encode_solver_record(const SolverRecord& record);

/// Visits the whole records at the start of `bytes`, bar damaged ones. Returns their length.
std::size_t decode_solver_records(std::string_view bytes,
                                  const std::function<void(const SolverRecord&)>& visit);

}  // namespace mpid::campaign
