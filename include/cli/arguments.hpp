// Splits a command line into flags and operands, without checking their values.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mpid {

struct Arguments {
  std::map<std::string_view, std::vector<std::string>>
      flags{};  ///< Every value given, by the flag's long name.
  std::vector<std::string> operands{};
  std::optional<std::vector<std::string>> tail{};  ///< What follows "--", untouched.
  bool help = false;
  bool version = false;
  std::optional<std::string> problem{};
};

/// `words` come without the program's name.
Arguments split_arguments(const std::vector<std::string>& words);

}  // namespace mpid
