// The corpus and the other folders of inputs named by hash. A file there is whole and durable, or absent.
#pragma once

#include <array>
#include <functional>

#include "base/ids.hpp"
#include "campaign/actions.hpp"
#include "storage/state_folder.hpp"

namespace mpid {

/// After `open`, any number of threads may use one object.
class Corpus {
 public:
  /// The root makes the folders, before any master opens them.
  static Io<Done> prepare(const Descriptor& directory, const StateFolder& state,
                          const std::string& failed_directory);
  static Io<Corpus> open(const Descriptor& directory, const StateFolder& state,
                         const std::string& failed_directory, campaign::Fence fence, Rank master);

  [[nodiscard]] Io<campaign::Published> publish(const campaign::Publish& batch) const;
  /// Adds a line to `problems` for each input that is unusable.
  [[nodiscard]] Io<campaign::Loaded> load(const campaign::Load& batch, std::uint64_t max_input_bytes,
                                          std::vector<std::string>& problems) const;

 private:
  /// A file is written in `staging` and renamed into `folder`, so the two are on one file system.
  struct Place {
    Descriptor staging;
    Descriptor folder;
  };

  [[nodiscard]] const Place& place(campaign::Shelf shelf) const;
  [[nodiscard]] std::string part_name(campaign::Shelf shelf, const Digest& hash) const;
  [[nodiscard]] Io<Done> write_parts(const campaign::Publish& batch) const;

  std::array<Place, 4> places_;
  std::string writer_;
};

/// Visits every input of the corpus, and leaves them all durable, whatever became of their writer.
Io<Done> list_corpus(const Descriptor& directory, const std::function<void(const Digest&)>& visit);

/// Removes the half-written files of starts before `fence`, as far as it can.
void sweep_parts(const StateFolder& state, campaign::Fence fence);

}  // namespace mpid
