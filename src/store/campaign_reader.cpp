#include "store/campaign_reader.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "store/corpus.hpp"
#include "store/journal.hpp"

namespace mpid {

Result<CampaignState, std::string> read_campaign(const std::string& path) {
  const auto too_new = [&](const std::string& name) {
    return fmt::format("the campaign in {} ({}) needs a later release of symcc-mpid", path, name);
  };
  const auto directory = open_folder(path);
  const auto foreign = directory ? foreign_state(*directory) : directory.error();
  if (!foreign) return foreign.error().text();
  if (*foreign) return too_new(**foreign);
  const auto state = StateFolder::open(*directory);
  if (!state && state.error().number == ENOENT) {
    return fmt::format(
        "{} holds no campaign. Other jobs keep no records in DIR: give status the job's --metrics file, or "
        "its "
        "batch log.",
        path);
  }
  const auto fences = state ? state->fences() : state.error();
  if (!fences) return fences.error().text();

  campaign::History history;
  const auto foreign_journal = read_history(*state, history);
  if (!foreign_journal) return foreign_journal.error().text();
  if (*foreign_journal) return too_new(**foreign_journal);
  history.sort([](std::uint64_t /*sorted*/) {});

  std::error_code ignored;
  CampaignState campaign{std::filesystem::canonical(path, ignored), fences->size(), history.counts()};
  const auto listed = visit_corpus(*directory, [&](const Digest& hash) {
    ++campaign.counts.corpus;
    campaign.counts.queued += history.has_run(hash) && history.next_pass(hash) == campaign::kNoPass ? 0 : 1;
  });
  if (!listed) return listed.error().text();
  for (const campaign::Finding* finding : history.findings()) {
    campaign::Symptom& symptom = campaign.findings.emplace_back(*finding).symptom;
    if (finding->has_record()) continue;
    if (const auto file = status(*directory, finding->input.hex())) symptom.input_bytes = file->st_size;
  }
  Io<std::vector<CoveragePoint>> coverage = read_coverage(*state);
  if (!coverage) return coverage.error().text();
  campaign.coverage = std::move(*coverage);
  return campaign;
}

}  // namespace mpid
