// What must hold for any bytes that are read as a journal. The fuzzer and a seeded test share it.
#pragma once

#include <tuple>

#include "campaign/journal_format.hpp"

namespace mpid::campaign {

/// No record is invented: each one that is read stands in `bytes` at a record's place, checksum and all. And
/// whatever the bytes are, they do not hide a sound record after them.
inline bool journal_is_read_faithfully(std::string_view bytes) {
  std::ignore = is_foreign_journal(bytes);
  if (decode_solver_records(bytes, [](const SolverRecord&) {}) > bytes.size()) return false;
  std::vector<DoneRecord> records = decode_records(bytes);
  std::size_t place = 0;
  for (const DoneRecord& record : records) {
    const std::string encoded = encode_records({record});
    while (place < bytes.size() && bytes.substr(place, kRecordBytes) != encoded) place += kRecordBytes;
    if (place >= bytes.size()) return false;
    place += kRecordBytes;
  }
  records.push_back({sha256(bytes), RunEnd::kCrash, static_cast<std::uint32_t>(bytes.size())});
  const std::string whole(bytes.substr(0, bytes.size() - bytes.size() % kRecordBytes));
  return decode_records(whole + encode_records({records.back()})) == records;
}

}  // namespace mpid::campaign
