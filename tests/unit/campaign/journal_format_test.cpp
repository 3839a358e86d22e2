#include "campaign/journal_format.hpp"

#include <random>

#include "fuzz/journal_property.hpp"
#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

std::vector<DoneRecord> sample_records() {
  std::vector<DoneRecord> records;
  for (std::uint32_t index = 0; index < 5; ++index) {
    records.push_back({sha256(std::to_string(index)), static_cast<RunEnd>(index), index * 1000});
  }
  return records;
}

TEST_CASE("the bytes of a version 1 record never change") {
  const std::string bytes = encode_records({{Digest{}, RunEnd::kCrash, 0x0102}});
  CHECK(bytes ==
        std::string(32, '\0') + std::string("\x02\0\0\x01\x02", 5) + "\x57\xdf\xdd\xf2\x0a\xc3\xcb\x46");
  CHECK(bytes.size() == kRecordBytes);
}

TEST_CASE("a journal cut at any byte gives the records before the cut") {
  const std::vector<DoneRecord> records = sample_records();
  const std::string bytes = encode_records(records);
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    const std::vector whole(records.begin(), records.begin() + static_cast<long>(cut / kRecordBytes));
    REQUIRE((decode_records(bytes.substr(0, cut)) == whole));
  }
}

TEST_CASE("a solver log that is cut or damaged anywhere gives only whole records") {
  const std::vector<SolverRecord> records{{{{Digest{}, 2, true}}, {{3, 0x0405}}}, {{}, {{6, 7}, {8, 9}}}};
  const std::string first = encode_solver_record(records[0]);
  CHECK(first.substr(0, 58) == std::string("\0\0\0\x36\0\0\0\1", 8) + std::string(32, '\0') +
                                   std::string("\2\1\0\0\0\1\0\0\0\3\0\0\0\0\0\0\4\5", 18));
  const std::string bytes = first + encode_solver_record(records[1]);
  const auto decoded = [](std::string_view log) {
    std::vector<SolverRecord> found;
    decode_solver_records(log, [&](const SolverRecord& record) { found.push_back(record); });
    return found;
  };
  CHECK((decoded(bytes) == records));
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    REQUIRE(decoded(bytes.substr(0, at)).size() == (at < first.size() ? 0 : 1));
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ 1);
    const std::vector<SolverRecord> left = decoded(damaged);
    REQUIRE((left.empty() || left == std::vector{records[at < first.size() ? 1 : 0]}));
  }
}

TEST_CASE("any flipped bit costs exactly its own record") {
  const std::string bytes = encode_records(sample_records());
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    std::vector<DoneRecord> others = sample_records();
    others.erase(others.begin() + static_cast<long>(bit / 8 / kRecordBytes));
    REQUIRE((decode_records(damaged) == others));
  }
}

TEST_CASE("a journal that is spliced at random never yields a record that it does not hold") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = encode_records(sample_records());
    for (auto edits = random() % 4; edits > 0; --edits) {
      const std::size_t at = random() % (bytes.size() + 1);
      const std::size_t removed = random() % 60;
      const std::size_t added = random() % 2 == 0 ? removed : random() % 60;
      bytes.replace(at, removed, added, static_cast<char>(random() % 3));
    }
    INFO("round " << round);
    REQUIRE(journal_is_read_faithfully(bytes));
  }
}

TEST_CASE("another version is foreign, but a torn header is not") {
  CHECK(is_foreign_journal("symcc-journal-v2\n"));
  CHECK(is_foreign_journal("symcc-journal-v10"));
  for (std::size_t cut = 0; cut <= kJournalHeader.size(); ++cut) {
    std::string torn(kJournalHeader.substr(0, cut));
    CHECK_FALSE(is_foreign_journal(torn));
    torn.resize(kJournalHeader.size());
    CHECK_FALSE(is_foreign_journal(torn));
  }
}

}  // namespace
}  // namespace mpid::campaign
