// The kinds of value in the settings table. Each describes its own range, so that the help always matches the
// check.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>

#include "cli/settings_table.hpp"

namespace mpid::readers {

/// Assigns a parsed value to its field of a request.
template <typename Value>
using Setter = std::function<void(Request&, Value)>;

inline constexpr std::uint64_t kUnbounded = std::numeric_limits<std::uint64_t>::max();

ValueReader duration(double least, double most, const Setter<Seconds>& set);
ValueReader number(double least, double most, const Setter<double>& set);
ValueReader count(std::uint64_t least, std::uint64_t most, const Setter<std::uint64_t>& set);
ValueReader size(std::uint64_t least, std::uint64_t most, const Setter<std::uint64_t>& set);
ValueReader on_off(const Setter<bool>& set);
/// Stores the path as an absolute one, without touching its file system, which may hang.
ValueReader path(const Setter<std::string>& set);
/// Stores it as typed, since a name without a slash is looked for on PATH.
ValueReader program(const Setter<std::string>& set);

ValueReader lock_kinds();
ValueReader requirements();
ValueReader applications();
ValueReader trusted_witnesses();
ValueReader epoch();
ValueReader log_level();
ValueReader metrics_file();
ValueReader scratch_folder();
ValueReader launcher();
ValueReader stop_signal();
ValueReader on_failure();
ValueReader guard_link();
ValueReader extension();
ValueReader cohort_prefix();

}  // namespace mpid::readers
