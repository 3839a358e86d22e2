#include "store/corpus.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "os/entropy.hpp"

namespace mpid {
namespace {

using campaign::Bucket;

constexpr std::string_view kPartSuffix = ".part";
constexpr const char* kCrashesName = "crashes";
constexpr const char* kHangsName = "hangs";
constexpr const char* kSetAsideName = "set-aside";
/// Used for crashes/ and hangs/ when they are outside DIR, and so perhaps on another file system.
constexpr const char* kStagingName = ".symcc-staging";
constexpr std::size_t kMaxLoadBytes = 16U << 20U;
/// Any other errno concerns the process or the mount, and would have the whole queue skipped.
constexpr std::array kFaultsOfOneFile{ENOENT, EISDIR, EACCES, EPERM,   EIO,
                                      ELOOP,  ENXIO,  ESPIPE, EBADMSG, EUCLEAN};

Io<bool> same_folder(const Descriptor& one, const Descriptor& other) {
  const auto first = status(one);
  if (!first) return first.error();
  const auto second = status(other);
  if (!second) return second.error();
  return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

}  // namespace

Io<Done> Corpus::prepare(const Descriptor& directory, const StateFolder& state,
                         const std::string& failed_directory) {
  if (auto made = make_folders(failed_directory); !made) return made;
  const auto failed = open_folder(failed_directory);
  if (!failed) return failed.error();
  const auto in_directory = same_folder(*failed, directory);
  if (!in_directory) return in_directory.error();

  std::vector<std::pair<const Descriptor*, const char*>> folders{
      {&*failed, kCrashesName}, {&*failed, kHangsName}, {&state.folder(), kSetAsideName}};
  if (!*in_directory) folders.emplace_back(&*failed, kStagingName);
  for (const auto& [parent, name] : folders) {
    if (const auto made = make_and_open_folder(*parent, name); !made) return made.error();
  }
  return Done{};
}

Io<Corpus> Corpus::open(const Descriptor& directory, const StateFolder& state,
                        const std::string& failed_directory, campaign::Fence fence, Rank master) {
  const auto failed = open_folder(failed_directory);
  if (!failed) return failed.error();
  const auto in_directory = same_folder(*failed, directory);
  if (!in_directory) return in_directory.error();
  const auto findings_staging = [&] {
    return *in_directory ? state.open_start(fence) : open_folder(*failed, kStagingName);
  };

  // In the order of Bucket.
  std::array<std::pair<Io<Descriptor>, Io<Descriptor>>, 4> opened{{
      {state.open_start(fence), open_folder(directory, ".")},
      {findings_staging(), open_folder(*failed, kCrashesName)},
      {findings_staging(), open_folder(*failed, kHangsName)},
      {state.open_start(fence), open_folder(state.folder(), kSetAsideName)},
  }};
  Corpus corpus;
  for (std::size_t bucket = 0; bucket < opened.size(); ++bucket) {
    auto& [staging, folder] = opened.at(bucket);
    if (!staging) return staging.error();
    if (!folder) return folder.error();
    corpus.buckets_.at(bucket) = {std::move(*staging), std::move(*folder)};
  }
  // Several campaigns may share one folder for crashes and hangs, so the fence would not be unique.
  corpus.writer_ = fmt::format("{}-{}", master, random_name());
  return corpus;
}

const Corpus::BucketFolders& Corpus::folders_of(Bucket bucket) const {
  return buckets_.at(static_cast<std::size_t>(bucket));
}

std::string Corpus::part_name(Bucket bucket, const Digest& hash) const {
  return fmt::format("{}-{}-{}{}", writer_, static_cast<int>(bucket), hash.hex(), kPartSuffix);
}

Io<Done> Corpus::write_parts(Bucket bucket, const std::vector<campaign::Input>& inputs) const {
  std::vector<Descriptor> files;
  for (const campaign::Input& input : inputs) {
    auto file =
        open_file(folders_of(bucket).staging, part_name(bucket, input.hash), O_WRONLY | O_CREAT | O_EXCL);
    if (!file) return file.error();
    if (auto written = write_at(*file, input.content, 0); !written) return written;
    // Starting the write-back of every file now lets the fsyncs below overlap their waiting.
    // This is only a hint: a failure that matters shows in that fsync.
    ::sync_file_range(file->get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    files.push_back(std::move(*file));
  }
  for (Descriptor& file : files) {
    if (auto synced = sync(file); !synced) return synced;
    if (auto closed = file.close(); !closed) return closed;
  }
  return Done{};
}

Io<Done> Corpus::publish(Bucket bucket, const std::vector<campaign::Input>& inputs) const {
  const auto& [staging, folder] = folders_of(bucket);
  Io<Done> step = write_parts(bucket, inputs);
  for (const campaign::Input& input : inputs) {
    const std::string part = part_name(bucket, input.hash);
    if (step) step = rename(staging, part, folder, input.hash.hex());
    if (!step) std::ignore = unlink(staging, part);
  }
  return step ? sync(folder) : step;
}

Io<Done> Corpus::withdraw(Bucket bucket, const Digest& hash) const {
  ensure(bucket != Bucket::kCorpus, "nothing leaves the corpus");
  const Descriptor& folder = folders_of(bucket).folder;
  const Io<Done> removed = unlink(folder, hash.hex());
  return removed || removed.error().number == ENOENT ? sync(folder) : removed;
}

Io<campaign::Loaded> Corpus::load(const campaign::Load& batch, std::uint64_t max_input_bytes) const {
  campaign::Loaded loaded;
  std::size_t bytes = 0;
  for (const Digest& hash : batch.hashes) {
    if (bytes >= kMaxLoadBytes) break;
    const auto skip = [&](std::string_view reason) {
      loaded.warnings.push_back(fmt::format("input {} is not run: {}", hash.hex(), reason));
      loaded.contents.emplace_back();
    };
    const auto file = open_file(folders_of(Bucket::kCorpus).folder, hash.hex(), O_RDONLY | O_NONBLOCK);
    auto content = file ? read_at(*file, 0, max_input_bytes + 1) : file.error();
    if (!content) {
      const int number = content.error().number;
      if (std::ranges::count(kFaultsOfOneFile, number) == 0) return content.error();
      skip(number == ENOENT ? "its file is gone" : "its file cannot be read: " + errno_text(number));
    } else if (content->size() > max_input_bytes) {
      skip("it is larger than SYMCC_STANDALONE_INPUT_MAX_BYTES");
    } else if (sha256(*content) != hash) {
      skip("its file has been changed");
    } else {
      bytes += content->size();
      content->shrink_to_fit();
      loaded.contents.emplace_back(std::move(*content));
    }
  }
  return loaded;
}

Io<Done> visit_corpus(const Descriptor& directory, const std::function<void(const Digest&)>& visit) {
  return visit_folder(directory, [&](std::string_view name) {
    const auto hash = Digest::from_hex(name);
    if (hash && name.find_first_of("ABCDEF") == std::string_view::npos) visit(*hash);
  });
}

void remove_stale_parts(const StateFolder& state, campaign::Fence fence) {
  const auto fences = state.fences();
  if (!fences) return;
  for (const campaign::Fence earlier : *fences) {
    if (earlier >= fence) return;
    const auto start = state.open_start(earlier);
    const auto names = start ? list_folder(*start) : start.error();
    if (!names) continue;
    for (const std::string& name : *names) {
      if (name.ends_with(kPartSuffix)) std::ignore = unlink(*start, name);
    }
  }
}

}  // namespace mpid
