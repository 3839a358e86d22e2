#include "report/wording.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/ending.hpp"
#include "base/text.hpp"

#include "campaign/finding.hpp"

namespace mpid {
namespace {

/// A host name, cut around its last number.
struct NumberedName {
  std::string prefix;
  std::string digits;
  std::string suffix;
};

NumberedName cut_at_last_number(const std::string& name) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::size_t kMostDigits = 18;  // So that the number fits 64 bits.
  // A domain may have digits too, but they are not the host's number.
  const std::size_t last = name.find_last_of(kDigits, name.find('.'));
  if (last == std::string::npos) return {name, "", ""};
  const std::size_t first = name.find_last_not_of(kDigits, last) + 1;
  if (last - first >= kMostDigits) return {name, "", ""};
  return {name.substr(0, first), name.substr(first, last + 1 - first), name.substr(last + 1)};
}

/// Numbers as they are spelled, ordered by width and then by value.
using Numerals = std::set<std::pair<std::size_t, std::string>>;

std::string number_ranges(const Numerals& numerals) {
  std::vector<std::pair<std::string, std::string>> runs;
  for (const auto& [width, digits] : numerals) {
    const auto follows = [](const std::string& next, const std::string& last) {
      return next == fmt::format("{:0{}}", std::stoull(last) + 1, last.size());
    };
    if (runs.empty() || !follows(digits, runs.back().second)) runs.emplace_back(digits, digits);
    runs.back().second = digits;
  }
  std::vector<std::string> parts;
  parts.reserve(runs.size());
  for (const auto& [from, to] : runs) parts.push_back(from == to ? from : fmt::format("{}-{}", from, to));
  return fmt::to_string(fmt::join(parts, ","));
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(text[index]); };
    // U+0080 to U+009F are controls too.
    if (byte(at) == 0xc2 && at + 1 < text.size() && (byte(at + 1) & 0xe0U) == 0x80) {
      shown += fmt::format("\\x{:02x}", byte(++at));
    } else if (byte(at) < ' ' || byte(at) == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte(at));
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) return std::string(text);
  const bool spelled = printable(text) != text;
  std::string word = spelled ? "$'" : "'";
  for (const char each : text) {
    if (spelled && kPlain.find(each) == std::string_view::npos) {
      word += fmt::format("\\x{:02x}", static_cast<unsigned char>(each));
    } else {
      word += each == '\'' ? std::string(R"('\'')") : std::string(1, each);
    }
  }
  return word + "'";
}

std::string duration_text(Seconds duration) {
  const double seconds = duration.count();
  if (seconds == 0) return "0 s";
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1000);
  if (seconds < 119.5) return fmt::format("{:.3g} s", seconds);
  const double whole = std::round(seconds);
  const auto in_units = [&](double large, std::string_view large_name, double small, std::string_view name) {
    const double rest = std::floor(std::fmod(whole, large) / small);
    const std::string head = fmt::format("{:.0f} {}", std::floor(whole / large), large_name);
    return rest == 0 ? head : fmt::format("{} {:.0f} {}", head, rest, name);
  };
  if (whole < 3600) return in_units(60, "min", 1, "s");
  if (whole < 2 * 86400) return in_units(3600, "h", 60, "min");
  return in_units(86400, "d", 3600, "h");
}

std::string utc_text(Seconds since_1970) {
  return fmt::format("{:%F %T} UTC", fmt::gmtime(static_cast<std::time_t>(since_1970.count())));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with("sh") ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string host_ranges(const std::vector<std::string>& names) {
  std::map<std::pair<std::string, std::string>, Numerals> families;
  std::set<std::string> parts;
  for (const std::string& name : names) {
    const NumberedName cut = cut_at_last_number(name);
    if (cut.digits.empty()) {
      parts.insert(name);
    } else {
      families[{cut.prefix, cut.suffix}].emplace(cut.digits.size(), cut.digits);
    }
  }
  for (const auto& [around, numerals] : families) {
    const std::string numbers = number_ranges(numerals);
    parts.insert(around.first + (numerals.size() == 1 ? numbers : "[" + numbers + "]") + around.second);
  }
  return fmt::to_string(fmt::join(parts, ","));
}

std::string findings_text(const WorkCounts& work) {
  std::string text = fmt::format("{} queued", work.queued);
  for (const campaign::FindingType& type : campaign::kFindingTypes) {
    const std::uint64_t count = work.*type.count;
    if (type.kind == campaign::FindingKind::kSetAside && count > 0) {
      text += fmt::format(", {} set aside", count);
    } else if (count > 0 || type.kind <= campaign::FindingKind::kHang) {
      text += ", " + counted(count, type.noun);
    }
  }
  return text;
}

std::string sync_text(std::uint64_t imported, std::uint64_t exported) {
  return fmt::format("{} imported, {} exported", counted(imported, "test case"), exported);
}

std::string cause_text(std::string_view category, std::string_view lock_kind, std::string_view host,
                       Generation generation, std::string_view detail) {
  if (category == name(Category::kUsage)) return std::string(detail);
  std::string text(category);
  if (!lock_kind.empty()) text += fmt::format(" ({})", lock_kind);
  if (!host.empty() && !detail.starts_with(fmt::format("{} (rank", host)))
    text += fmt::format(" on {}", host);
  if (generation > 0) text += fmt::format(" in proof {}", generation);
  return fmt::format("{}: {}", text, detail);
}

std::string sparkline(const std::vector<double>& values, double top) {
  constexpr std::array<std::string_view, 9> kBlocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (const double value : values) {
    const double fraction = value > 0 && top > 0 ? std::min(value / top, 1.0) : 0;
    line += kBlocks.at(static_cast<std::size_t>(std::ceil(fraction * 8)));
  }
  return line;
}

std::string paint(const Styled& styled, bool colour) {
  constexpr std::array<std::string_view, 5> kCodes{"", "32", "1;31", "33", "1"};
  if (!colour || styled.tone == Tone::kPlain) return printable(styled.text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(styled.tone)),
                     printable(styled.text));
}

std::string columns(const std::vector<std::vector<Styled>>& rows, bool colour, std::string_view indent) {
  const auto width_of = [](const Styled& cell) { return count_characters(printable(cell.text)); };
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at + 1 < row.size(); ++at) widths[at] = std::max(widths[at], width_of(row[at]));
  }
  std::string text;
  for (const auto& row : rows) {
    text += indent;
    for (std::size_t at = 0; at < row.size(); ++at) {
      text += paint(row[at], colour);
      if (at + 1 < row.size()) text.append(widths[at] - width_of(row[at]) + 2, ' ');
    }
    text += '\n';
  }
  return text;
}

}  // namespace mpid
