// The root's news for guard, as a line among its records. It is no record: only the guard of this very
// binary reads it, and keeps it out of the metrics file.
#pragma once

#include "proof/records.hpp"

namespace mpid {

std::string news_line(const GuardNews& news);
/// A launcher's label may precede it.
std::optional<GuardNews> read_news(std::string_view line);

}  // namespace mpid
