#include "guard/allocation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace mpid::guard {
namespace {

constexpr std::size_t kMaxListedHosts = 1 << 20;

using HostNames = std::vector<std::string>;

/// Removes and returns what comes before the first `separator`, or all of `text`.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

/// Each of `stems` with each number of `ranges`, which is such as "01-03,7". Empty if that is malformed.
HostNames with_numbers(const HostNames& stems, std::string_view ranges) {
  HostNames names;
  for (const std::string& stem : stems) {
    for (std::string_view rest = ranges; !rest.empty();) {
      std::string_view range = take_until(rest, ',');
      const std::string_view digits = take_until(range, '-');
      const auto first = exact_number<std::uint32_t>(digits);
      const auto last = range.empty() ? first : exact_number<std::uint32_t>(range);
      if (!first || !last || *last < *first || names.size() + (*last - *first) >= kMaxListedHosts) return {};
      for (std::uint64_t number = *first; number <= *last; ++number)
        names.push_back(fmt::format("{}{:0{}}", stem, number, digits.size()));
    }
  }
  return names;
}

/// Other characters mean something to Hydra, or to the shell behind ssh.
bool is_host_character(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
}

std::vector<std::string_view> node_lists(const Environment& environment) {
  const std::string_view job = value_of(environment, "SLURM_JOB_ID");
  const std::uint32_t size = exact_number<std::uint32_t>(value_of(environment, "SLURM_HET_SIZE")).value_or(0);
  std::vector<std::string_view> lists;
  // A plain job inherits the groups of a heterogeneous one that submitted it, but not its id.
  bool own_groups = job.empty();
  for (std::uint32_t group = 0; group < std::min<std::size_t>(size, environment.size()); ++group) {
    lists.push_back(value_of(environment, fmt::format("SLURM_JOB_NODELIST_HET_GROUP_{}", group)));
    own_groups |= job == value_of(environment, fmt::format("SLURM_JOB_ID_HET_GROUP_{}", group));
  }
  if (own_groups) return lists;
  const std::string_view list = value_of(environment, "SLURM_JOB_NODELIST");
  if (list.empty()) return {};
  return {list};
}

bool is_same_host(std::string_view one, std::string_view other) {
  if (one.size() > other.size()) std::swap(one, other);
  if (one.size() < other.size()) other = take_until(other, '.');
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(one, other, {}, lower, lower);
}

}  // namespace

std::optional<HostNames> expand_host_list(std::string_view list) {
  HostNames hosts;
  do {
    if (list.empty() || list.front() == ',' || list.front() == '-') return std::nullopt;
    HostNames names{""};
    while (!list.empty() && list.front() != ',') {
      const char letter = list.front();
      list.remove_prefix(1);
      if (letter == '[' && list.find(']') != std::string_view::npos) {
        names = with_numbers(names, take_until(list, ']'));
      } else if (is_host_character(letter)) {
        for (std::string& name : names) name += letter;
      } else {
        return std::nullopt;
      }
    }
    if (names.empty() || hosts.size() + names.size() > kMaxListedHosts) return std::nullopt;
    hosts.insert(hosts.end(), names.begin(), names.end());
    take_until(list, ',');
  } while (!list.empty());
  return hosts;
}

std::optional<Allocation> Allocation::read(const Environment& environment) {
  Allocation allocation;
  std::set<std::string> seen;
  for (const std::string_view list : node_lists(environment)) {
    const std::optional<HostNames> hosts = expand_host_list(list);
    if (!hosts) return std::nullopt;
    HostNames& group = allocation.groups.emplace_back();
    for (const std::string& host : *hosts) {
      if (seen.insert(host).second) group.push_back(host);
    }
  }
  return allocation;
}

bool Allocation::contains(std::string_view host) const {
  return std::ranges::any_of(groups, [&](const HostNames& group) {
    return std::ranges::any_of(group, [&](const std::string& node) { return is_same_host(node, host); });
  });
}

}  // namespace mpid::guard
