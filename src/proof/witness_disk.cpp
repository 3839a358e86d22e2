#include "proof/witness_disk.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/text.hpp"
#include "proof/observation.hpp"

namespace mpid {
namespace {

constexpr std::string_view kCardFormat = "symcc-witness-card-v1";
constexpr std::string_view kReady = ".ready";

}  // namespace

std::string WitnessCard::text() const {
  return fmt::format("{}\n{}\n{}\n{}\n", kCardFormat, one_line(host), one_line(boot_id), device);
}

std::optional<WitnessCard> WitnessCard::parse(const std::string& text) {
  WitnessCard card;
  std::string format;
  std::istringstream lines(text);
  for (std::string* line : {&format, &card.host, &card.boot_id}) std::getline(lines, *line);
  lines >> card.device;
  const bool named = !card.host.empty() && card.host.size() <= kMaxNameCharacters && !card.boot_id.empty();
  return named && text.starts_with(card.text()) ? std::optional(card) : std::nullopt;
}

std::string WitnessPaths::announcement() const { return folder + std::string(kReady); }

std::string witnesses_in(const std::string& folder) {
  return fmt::format("{}/{}", folder == "/" ? "" : folder, kWitnessesFolder);
}

Io<std::vector<WitnessPaths>> list_witnesses(WitnessDisk& disk, const std::string& folder) {
  const std::string shared = witnesses_in(folder);
  const Io<Listing> listing = disk.list(shared, kMostWitnessNames);
  if (!listing) return listing.error();
  std::vector<WitnessPaths> witnesses;
  for (const std::string& name : listing->names) {
    if (name.ends_with(kReady) && !name.starts_with('.'))
      witnesses.push_back({fmt::format("{}/{}", shared, name.substr(0, name.size() - kReady.size()))});
  }
  return witnesses;
}

Io<Done> write_file(WitnessDisk& disk, const std::string& path, const std::string& content) {
  const Io<FileFacts> made = disk.create(path, content);
  return made ? disk.close(path) : made.error();
}

void close_files(WitnessDisk& disk, const WitnessPaths& witness) {
  std::ignore = disk.close(witness.card());
  for (const LockKind kind : kAllLockKinds) std::ignore = disk.close(witness.lock(kind));
}

}  // namespace mpid
