// The corpus and the other folders of inputs named by hash. A file there is whole and durable, or absent.
#pragma once

#include <array>
#include <functional>

#include "base/ids.hpp"
#include "campaign/actions.hpp"
#include "store/state_folder.hpp"

namespace mpid {

/// After `open`, any number of threads may use one object.
class Corpus {
 public:
  /// The root makes the folders, before any master opens them.
  static Io<Done> prepare(const Descriptor& directory, const StateFolder& state,
                          const std::string& failed_directory);
  static Io<Corpus> open(const Descriptor& directory, const StateFolder& state,
                         const std::string& failed_directory, campaign::Fence fence, Rank master);

  [[nodiscard]] Io<Done> publish(campaign::Bucket bucket, const std::vector<campaign::Input>& inputs) const;
  /// Removes an input from a bucket of findings.
  [[nodiscard]] Io<Done> withdraw(campaign::Bucket bucket, const Digest& hash) const;
  [[nodiscard]] Io<campaign::Loaded> load(const campaign::Load& batch, std::uint64_t max_input_bytes) const;

 private:
  /// A file is written in `staging` and renamed into `folder`, so the two are on one file system.
  struct BucketFolders {
    Descriptor staging;
    Descriptor folder;
  };

  [[nodiscard]] const BucketFolders& folders_of(campaign::Bucket bucket) const;
  [[nodiscard]] std::string part_name(campaign::Bucket bucket, const Digest& hash) const;
  [[nodiscard]] Io<Done> write_parts(campaign::Bucket bucket,
                                     const std::vector<campaign::Input>& inputs) const;

  std::array<BucketFolders, 4> buckets_;
  std::string writer_;
};

Io<Done> visit_corpus(const Descriptor& directory, const std::function<void(const Digest&)>& visit);

/// Removes the half-written files of starts before `fence`, as far as it can.
void remove_stale_parts(const StateFolder& state, campaign::Fence fence);

}  // namespace mpid
