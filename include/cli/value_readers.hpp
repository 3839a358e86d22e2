// The kinds of value in the settings table. Each states its own range, so the words cannot drift from the
// check.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>

#include "cli/settings_table.hpp"

namespace mpid::readers {

/// Puts a value in its place in a request.
template <typename Value>
using Store = std::function<void(Request&, Value)>;

inline constexpr std::uint64_t kUnbounded = std::numeric_limits<std::uint64_t>::max();

ValueReader duration(double least, double most, const Store<Seconds>& store);
ValueReader number(double least, double most, const Store<double>& store);
ValueReader count(std::uint64_t least, std::uint64_t most, const Store<std::uint64_t>& store);
ValueReader size(std::uint64_t least, std::uint64_t most, const Store<std::uint64_t>& store);
ValueReader on_off(const Store<bool>& store);
/// Stores the path as an absolute one, without touching its file system, which may hang.
ValueReader path(const Store<std::string>& store);

ValueReader lock_kinds();
ValueReader requirements();
ValueReader epoch();
ValueReader log_level();
ValueReader metrics_file();
ValueReader launcher();
ValueReader stop_signal();
ValueReader cohort_prefix();

}  // namespace mpid::readers
