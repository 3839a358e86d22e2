// Helpers that format text for people: numbers, durations, untrusted strings, colour and columns.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.hpp"
#include "base/time.hpp"
#include "base/work_counts.hpp"

namespace mpid {

/// Spells control characters as \xNN, so that a path or a host name can neither forge a line nor control a
/// terminal.
std::string printable(std::string_view text);

/// Quotes only where it must. Control characters are spelled out, so that the word can be shown and pasted.
std::string shell_word(std::string_view text);

/// Three significant digits in a fitting unit: "4.21 ms", "63.5 s", "12 min 5 s", "3 h 20 min".
std::string duration_text(Seconds duration);

/// "2026-03-01 17:04:09 UTC".
std::string utc_text(Seconds since_1970);

/// "1 host", "3 hosts".
std::string counted(std::uint64_t count, std::string_view noun);

/// "flock", "flock and posix", "flock, posix and ofd".
std::string listed(const std::vector<std::string>& items);

/// Folds names that differ in their last number, as Slurm does: "node[01-03,07],login".
std::string host_ranges(const std::vector<std::string>& names);

/// "12 queued, 1 crash, 0 hangs", and any other findings.
std::string findings_text(const WorkCounts& work);

/// "12 test cases imported, 3 exported"
std::string sync_text(std::uint64_t imported, std::uint64_t exported);

/// "lock_lost (flock) on node2 in proof 7: ...". Empty parts, and the number 0, are left out.
std::string cause_text(std::string_view category, std::string_view lock_kind, std::string_view host,
                       Generation generation, std::string_view detail);

/// One block character for each value, scaled so that `top` fills it. A value of 0 is a blank.
std::string sparkline(const std::vector<double>& values, double top);

enum class Tone : std::uint8_t { kPlain, kGood, kBad, kDoubtful, kHeading };

struct Styled {
  std::string text;
  Tone tone = Tone::kPlain;
};

std::string paint(const Styled& styled, bool colour);

/// Whole lines with the cells aligned to the left. A row's last cell does not widen its column.
std::string columns(const std::vector<std::vector<Styled>>& rows, bool colour, std::string_view indent = "");

}  // namespace mpid
