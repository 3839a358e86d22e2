#include "lockfs/shared_mapping.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

namespace mpid {

Io<SharedMapping> SharedMapping::map(const Descriptor& file, std::size_t length) {
  const TracedCall traced("mmap", file.name());
  void* const address = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (const int number = errno; address == MAP_FAILED) return IoError{"mmap", file.name(), number};
  return SharedMapping({address, [length](void* mapped) { ::munmap(mapped, length); }}, file.name());
}

Io<std::string> SharedMapping::load(std::size_t length) const {
  std::string bytes(length, '\0');
  const Io<Done> copied = copy("a load from a mapping", memory_.get(), bytes.data(), length);
  return copied ? Io<std::string>(bytes) : copied.error();
}

Io<Done> SharedMapping::store(std::string_view bytes) const {
  return copy("a store to a mapping", bytes.data(), memory_.get(), bytes.size());
}

Io<Done> SharedMapping::copy(std::string_view call, const void* from, void* to, std::size_t length) const {
  std::array<int, 2> ends{};
  Io<Done> step = system_action("pipe", name_, [&] { return ::pipe2(ends.data(), O_CLOEXEC); });
  if (!step) return step;
  const Descriptor out(ends[0]);
  const Descriptor in(ends[1]);
  step = system_action(call, name_, [&] { return ::write(in.get(), from, length); });
  return step ? system_action(call, name_, [&] { return ::read(out.get(), to, length); }) : step;
}

}  // namespace mpid
