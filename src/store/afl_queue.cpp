#include "store/afl_queue.hpp"

#include <fmt/format.h>

#include <charconv>

#include "os/entropy.hpp"

namespace mpid {

// BeeGFS links only within a folder, so a file is written in the queue itself. afl-fuzz reads the names in
// order from the id that it expects, and so never comes to one with a dot.
Io<AflQueue> AflQueue::create(const std::string& sync, const std::string& directory) {
  const std::string part_prefix = fmt::format(".symcc-part-{:016x}-", sha256(directory).prefix());
  const std::string path = fmt::format("{}/{}/queue", sync, kOurPeerName);
  const Io<Done> made = make_folders(path);
  Io<Descriptor> folder = made ? open_folder(path) : made.error();
  if (!folder) return folder.error();
  const Io<Done> swept = visit_folder(*folder, [&](std::string_view name) {
    if (name.starts_with(part_prefix)) std::ignore = unlink(*folder, std::string(name));
  });
  if (!swept) return swept.error();
  return AflQueue(std::move(*folder), part_prefix + random_name());
}

Io<std::vector<campaign::TestCaseId>> AflQueue::ids() const {
  std::vector<campaign::TestCaseId> found;
  const Io<Done> listed = visit_folder(folder_, [&](std::string_view name) {
    if (!name.starts_with(kTestCasePrefix)) return;
    campaign::TestCaseId id = 0;
    if (std::from_chars(name.data() + kTestCasePrefix.size(), name.data() + name.size(), id).ec ==
        std::errc())
      found.push_back(id);
  });
  if (!listed) return listed.error();
  return found;
}

// Unlike a rename, a link never replaces a file.
Io<Done> AflQueue::add(campaign::TestCaseId id, std::string_view content) const {
  Io<Done> step = write_new_file(folder_, part_name_, content);
  if (step) step = link(folder_, part_name_, folder_, fmt::format("{}{:06}", kTestCasePrefix, id));
  const Io<Done> removed = unlink(folder_, part_name_);
  if (!step)
    return IoError{step.error().call, folder_.name() + "/" + step.error().subject, step.error().number};
  return removed;
}

}  // namespace mpid
