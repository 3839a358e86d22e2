// Outside text, such as paths and error messages: reads numbers from it, and limits it for a message or the
// log.
#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace mpid {

inline constexpr std::size_t kMaxErrorCharacters = 512;

/// Counts UTF-8 sequences. A byte that belongs to none counts as one character.
std::size_t count_characters(std::string_view text);

/// Turns line breaks and NULs into blanks and cuts at `limit` characters, never inside a UTF-8 sequence.
std::string one_line(std::string_view text, std::size_t limit = kMaxErrorCharacters);

/// Nothing unless the whole text is such a number.
template <typename Number>
std::optional<Number> exact_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// The system's words for an errno, with its number: "Function not implemented (errno 38)".
std::string errno_text(int number);

}  // namespace mpid
