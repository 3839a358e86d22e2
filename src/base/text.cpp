#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <system_error>

#include "base/result.hpp"

namespace mpid {
namespace {

/// The length in bytes of the character that `text` starts with.
std::size_t character_length(std::string_view text) {
  const auto leading_ones = [&](std::size_t at) {
    return static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(text[at])));
  };
  const std::size_t announced = std::min({leading_ones(0), std::size_t{4}, text.size()});
  std::size_t length = 1;
  while (length < announced && leading_ones(length) == 1) ++length;
  return length;
}

}  // namespace

std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(character_length(text));
  return count;
}

std::string one_line(std::string_view text, std::size_t limit) {
  std::size_t end = 0;
  for (std::size_t count = 0; count < limit && end < text.size(); ++count) {
    end += character_length(text.substr(end));
  }
  std::string line(text.substr(0, end));
  std::replace_if(
      line.begin(), line.end(), [](char c) { return c == '\n' || c == '\r' || c == '\0'; }, ' ');
  return line;
}

std::string errno_text(int number) {
  return fmt::format("{} (errno {})", std::generic_category().message(number), number);
}

std::string IoError::text() const {
  // The cause comes last, so a long path must not push it past the limit of an error text.
  constexpr std::size_t kMaxSubject = 300;
  const bool cut = count_characters(subject) > kMaxSubject;
  return fmt::format("{}({}{}): {}", call, one_line(subject, kMaxSubject), cut ? "..." : "",
                     errno_text(number));
}

}  // namespace mpid
