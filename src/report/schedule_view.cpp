#include "report/schedule_view.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/ensure.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

using TimeBuckets = std::vector<std::uint64_t>;
using Table = std::vector<std::vector<Styled>>;

/// Calls `visit(bucket, renewals)` for each bucket that has any.
template <typename Visit>
void count_buckets(TimeBuckets& buckets, Visit visit) {
  std::sort(buckets.begin(), buckets.end());
  for (auto first = buckets.begin(); first != buckets.end();) {
    const auto end = std::upper_bound(first, buckets.end(), *first);
    visit(*first, static_cast<std::uint64_t>(end - first));
    first = end;
  }
}

struct CohortLoad {
  double jitter = 0;
  std::uint64_t peak = 0;
  std::uint64_t buckets = 0;
  std::vector<std::uint64_t> generation_peaks{};
  Seconds shortest = Seconds::max();
  Seconds longest{};
  std::vector<double> profile{};  ///< The peak in each column of the chart.
};

CohortLoad cohort_load(const Cohort& cohort, RenewalPolicy policy, Generation generations, Seconds span) {
  constexpr std::size_t kProfileColumns = 64;
  constexpr double kEpsilon = 1e-12;  // Keeps a time that lies on a boundary out of the bucket before it.
  ensure(cohort.jobs > 0 && generations > 0, "a cohort has a job and a generation");
  CohortLoad load{.jitter = policy.jitter, .profile = std::vector<double>(kProfileColumns)};
  std::vector<Epoch> epochs(cohort.jobs);
  for (std::size_t job = 0; job < epochs.size(); ++job)
    epochs[job] = sha256(cohort.prefix + std::to_string(job));

  std::vector<Seconds> times(cohort.jobs);
  TimeBuckets all;
  for (Generation generation = 1; generation <= generations; ++generation) {
    TimeBuckets these(cohort.jobs);
    for (std::size_t job = 0; job < epochs.size(); ++job) {
      policy.epoch = epochs[job];
      const Seconds delay = renewal_delay(policy, generation);
      load.shortest = std::min(load.shortest, delay);
      load.longest = std::max(load.longest, delay);
      times[job] += delay;
      these[job] = static_cast<std::uint64_t>((times[job].count() + kEpsilon) / cohort.bucket.count());
    }
    std::uint64_t& peak = load.generation_peaks.emplace_back();
    count_buckets(these,
                  [&](std::uint64_t /*bucket*/, std::uint64_t count) { peak = std::max(peak, count); });
    all.insert(all.end(), these.begin(), these.end());
  }
  count_buckets(all, [&](std::uint64_t bucket, std::uint64_t count) {
    ++load.buckets;
    load.peak = std::max(load.peak, count);
    const double fraction = std::min(static_cast<double>(bucket) * cohort.bucket / span, 1.0);
    double& column = load.profile.at(static_cast<std::size_t>(fraction * (kProfileColumns - 1)));
    column = std::max(column, static_cast<double>(count));
  });
  return load;
}

Seconds cohort_span(const RenewalPolicy& policy, Generation generations) {
  return policy.maximum_interval() * static_cast<double>(generations);
}

std::array<CohortLoad, 2> compared_loads(const Cohort& cohort, const RenewalPolicy& policy,
                                         Generation generations) {
  const Seconds span = cohort_span(policy, generations);
  return {cohort_load(cohort, {.interval = policy.interval}, generations, span),
          cohort_load(cohort, policy, generations, span)};
}

std::vector<Styled> heading_row(const std::vector<std::string>& headings) {
  std::vector<Styled> row;
  row.reserve(headings.size());
  for (const std::string& heading : headings) row.push_back({heading, Tone::kHeading});
  return row;
}

}  // namespace

std::string plan_text(const RenewalPolicy& policy, Generation generations) {
  Table rows{heading_row({"PROOF", "DELAY (s)", "AFTER START-UP"})};
  Seconds time{};
  for (Generation generation = 1; generation <= generations; ++generation) {
    const Seconds delay = renewal_delay(policy, generation);
    time += delay;
    rows.push_back({{std::to_string(generation)}, {fmt::format("{}", delay.count())}, {duration_text(time)}});
  }
  return fmt::format("epoch {}\ninterval {}, jitter {}; each proof's own time comes on top\n\n{}",
                     policy.epoch.hex(), duration_text(policy.interval), policy.jitter,
                     columns(rows, false, "  "));
}

std::string plan_json(const RenewalPolicy& policy, Generation generations) {
  std::vector<double> delays(generations);
  for (std::size_t at = 0; at < delays.size(); ++at) delays[at] = renewal_delay(policy, at + 1).count();
  const nlohmann::ordered_json json{{"schema", "symcc-schedule-v1"},
                                    {"epoch", policy.epoch.hex()},
                                    {"interval", policy.interval.count()},
                                    {"jitter_fraction", policy.jitter},
                                    {"delays", delays}};
  return json.dump() + "\n";
}

std::string cohort_text(const Cohort& cohort, const RenewalPolicy& policy, Generation generations) {
  const std::array<CohortLoad, 2> loads = compared_loads(cohort, policy, generations);
  Table totals{heading_row({"JITTER", "PEAK", "BUCKETS", "DELAYS (s)"})};
  Table peaks{heading_row({"JITTER", "PEAK OF EACH PROOF"})};
  Table profiles{heading_row({"JITTER", "LOAD OVER " + duration_text(cohort_span(policy, generations))})};
  for (const CohortLoad& load : loads) {
    const Styled jitter{fmt::format("{}", load.jitter)};
    totals.push_back({jitter,
                      {std::to_string(load.peak)},
                      {std::to_string(load.buckets)},
                      {fmt::format("{:.6f}..{:.6f}", load.shortest.count(), load.longest.count())}});
    peaks.push_back({jitter, {fmt::to_string(fmt::join(load.generation_peaks, " "))}});
    profiles.push_back({jitter, {"|" + sparkline(load.profile, static_cast<double>(loads[0].peak)) + "|"}});
  }
  return fmt::format("{} started together, interval {}: {} in buckets of {}\n\n{}\n{}\n{}",
                     counted(cohort.jobs, "job"), duration_text(policy.interval),
                     counted(cohort.jobs * generations, "proof"), duration_text(cohort.bucket),
                     columns(totals, false, "  "), columns(peaks, false, "  "),
                     columns(profiles, false, "  "));
}

std::string cohort_json(const Cohort& cohort, const RenewalPolicy& policy, Generation generations) {
  nlohmann::ordered_json json{{"schema", "symcc-cohort-v1"},
                              {"jobs", cohort.jobs},
                              {"generations", generations},
                              {"interval", policy.interval.count()},
                              {"bucket", cohort.bucket.count()}};
  for (const CohortLoad& load : compared_loads(cohort, policy, generations)) {
    json["loads"].push_back({{"jitter_fraction", load.jitter},
                             {"peak", load.peak},
                             {"buckets", load.buckets},
                             {"generation_peaks", load.generation_peaks},
                             {"shortest_delay", load.shortest.count()},
                             {"longest_delay", load.longest.count()}});
  }
  return json.dump() + "\n";
}

}  // namespace mpid
