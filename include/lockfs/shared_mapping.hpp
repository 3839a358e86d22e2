// A MAP_SHARED mapping of the start of a file. Its bytes are copied by the kernel, through a pipe: a page
// that the mount cannot supply then gives EFAULT, where a plain access would kill the process with SIGBUS.
#pragma once

#include <memory>

#include "os/file.hpp"

namespace mpid {

class SharedMapping {
 public:
  /// `length` is at most one page.
  static Io<SharedMapping> map(const Descriptor& file, std::size_t length);

  [[nodiscard]] Io<std::string> load(std::size_t length) const;
  [[nodiscard]] Io<Done> store(std::string_view bytes) const;

 private:
  SharedMapping(std::shared_ptr<void> memory, std::string name)
      : memory_(std::move(memory)), name_(std::move(name)) {}
  [[nodiscard]] Io<Done> copy(std::string_view call, const void* from, void* to, std::size_t length) const;

  std::shared_ptr<void> memory_;
  std::string name_;
};

}  // namespace mpid
