#include "campaign/journal_format.hpp"

#include "base/ensure.hpp"
#include "base/wire.hpp"

namespace mpid::campaign {
namespace {

constexpr std::size_t kChecksumBytes = sizeof(std::uint64_t);

std::string checksum(std::string_view body) { return wire::encode(sha256(body).prefix()); }

}  // namespace

bool is_foreign_journal(std::string_view header) {
  constexpr std::string_view kStem = "symcc-journal-v";
  if (!header.starts_with(kStem)) return false;
  header.remove_prefix(kStem.size());
  const std::string_view version = header.substr(0, header.find_first_not_of("0123456789"));
  return !version.empty() && version != "1";
}

std::string encode_records(const std::vector<DoneRecord>& records) {
  std::string bytes;
  for (const DoneRecord& record : records) {
    const std::string body = wire::encode(record);
    ensure(body.size() + kChecksumBytes == kRecordBytes, "a journal record has the size of version 1");
    bytes.append(body).append(checksum(body));
  }
  return bytes;
}

std::vector<DoneRecord> decode_records(std::string_view bytes) {
  std::vector<DoneRecord> records;
  for (; bytes.size() >= kRecordBytes; bytes.remove_prefix(kRecordBytes)) {
    const std::string_view body = bytes.substr(0, kRecordBytes - kChecksumBytes);
    if (bytes.substr(body.size(), kChecksumBytes) != checksum(body)) continue;
    if (const auto record = wire::decode<DoneRecord>(body)) records.push_back(*record);
  }
  return records;
}

std::string encode_solver_record(const SolverRecord& record) {
  const std::string body = wire::encode(record);
  return wire::encode(body) + checksum(body);
}

std::size_t decode_solver_records(std::string_view bytes,
                                  const std::function<void(const SolverRecord&)>& visit) {
  constexpr std::size_t kLengthBytes = sizeof(std::uint32_t);
  for (std::size_t decoded = 0;;) {
    const std::string_view rest = bytes.substr(decoded);
    const std::optional<std::uint32_t> length = wire::decode<std::uint32_t>(rest.substr(0, kLengthBytes));
    if (!length || rest.size() < kLengthBytes + *length + kChecksumBytes) return decoded;
    const std::string_view body = rest.substr(kLengthBytes, *length);
    const bool whole = rest.substr(kLengthBytes + *length, kChecksumBytes) == checksum(body);
    if (const auto record = whole ? wire::decode<SolverRecord>(body) : std::nullopt) visit(*record);
    decoded += kLengthBytes + *length + kChecksumBytes;
  }
}

}  // namespace mpid::campaign
