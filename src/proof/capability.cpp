#include "proof/capability.hpp"

#include <charconv>

namespace mpid {

Seconds Mount::close_deferral() const {
  if (type != "cifs" && type != "smb3") return Seconds{0};
  unsigned seconds = 1;
  // Kernels that are too old for `closetimeo` wait as long as they cache a file's attributes.
  for (const std::string_view option : {",closetimeo=", ",acregmax=", ",actimeo="}) {
    if (const std::size_t at = options.find(option); at != std::string::npos) {
      std::from_chars(options.data() + at + option.size(), options.data() + options.size(), seconds);
      break;
    }
  }
  return Seconds(seconds);
}

}  // namespace mpid
