// Reads values as people type them. Surrounding blanks, a trailing CR and letter case do not matter.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace mpid {

std::string_view trimmed(std::string_view text);

/// Trimmed and in lower case.
std::string normalized(std::string_view text);

/// A finite decimal number.
std::optional<double> parse_number(std::string_view text);
std::optional<std::uint64_t> parse_count(std::string_view text);
/// Seconds, or a number with ms, s, m or h.
std::optional<Seconds> parse_duration(std::string_view text);
/// Bytes, or a number with K, M, G or T. These are powers of 1024, with or without "B" or "iB", as in Slurm.
std::optional<std::uint64_t> parse_size(std::string_view text);
std::optional<bool> parse_switch(std::string_view text);
/// A signal's name, with or without SIG, or its number.
std::optional<int> parse_signal(std::string_view text);

/// Splits a list at commas and blanks, and normalizes each item.
std::vector<std::string> list_items(std::string_view text);

/// Splits at blanks outside quotes, and expands nothing. None if a quote stays open.
std::optional<std::vector<std::string>> shell_words(std::string_view text);

/// The candidate of which `word` is probably a misspelling or an abbreviation, if any.
std::optional<std::string_view> closest_match(std::string_view word,
                                              const std::vector<std::string_view>& candidates);

}  // namespace mpid
