#include "proof/capability.hpp"

#include <charconv>

namespace mpid {

Seconds Mount::close_deferral() const {
  if (type != "cifs" && type != "smb3") return Seconds{0};
  constexpr std::string_view kOption = ",closetimeo=";
  unsigned seconds = 5;  // In kernels that are too old to have the option.
  if (const std::size_t at = options.find(kOption); at != std::string::npos)
    std::from_chars(options.data() + at + kOption.size(), options.data() + options.size(), seconds);
  return Seconds(seconds);
}

}  // namespace mpid
