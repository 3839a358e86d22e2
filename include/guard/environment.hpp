// The variables with which guard starts its daemon.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace mpid::guard {

/// Entries of the form NAME=value.
using Environment = std::vector<std::string>;

/// Empty if the variable is not set.
std::string_view value_of(const Environment& environment, std::string_view name);
void set_variable(Environment& environment, std::string_view name, std::string_view value);
/// A prefix that ends with "=" stands for one variable.
void drop_variables(Environment& environment, std::initializer_list<std::string_view> prefixes);

/// Drops the ties to a launcher, which a job inherits from the rank or step that submitted it.
void drop_stale_variables(Environment& environment);
/// Drops what srun would take from the application's layout and streams, and apply to the daemon's step.
void prepare_for_srun(Environment& environment, bool heterogeneous);

}  // namespace mpid::guard
