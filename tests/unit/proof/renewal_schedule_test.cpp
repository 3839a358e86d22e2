#include "proof/renewal_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "unit/catch.hpp"

namespace mpid {
namespace {

RenewalPolicy reference_policy() {
  return {Digest::from_hex("b9d9ec210ac50c16ce5f17cf2e77a065cabcfa11be55287d37eb02dbe2428001").value(),
          Seconds{0.12}, 0.5};
}

struct Cohort {
  std::map<long, int> buckets;
  std::vector<int> peaks;
  std::vector<double> delays;
};

int peak_of(const std::map<long, int>& buckets) {
  int peak = 0;
  for (const auto& [bucket, count] : buckets) peak = std::max(peak, count);
  return peak;
}

Cohort reference_cohort(double jitter) {
  Cohort cohort;
  std::vector<double> times(1024);
  for (Generation generation = 1; generation <= 12; ++generation) {
    std::map<long, int> buckets;
    for (std::size_t job = 0; job < times.size(); ++job) {
      const RenewalPolicy policy{sha256("symcc-f331-job-" + std::to_string(job)), Seconds{60}, jitter};
      times[job] += cohort.delays.emplace_back(renewal_delay(policy, generation).count());
      const auto bucket = static_cast<long>(std::floor((times[job] + 1e-12) / 0.1));
      ++buckets[bucket];
      ++cohort.buckets[bucket];
    }
    cohort.peaks.push_back(peak_of(buckets));
  }
  return cohort;
}

TEST_CASE("delays match the reference values bit for bit") {
  CHECK(renewal_delay(reference_policy(), 5).count() == 0.1458949468499151);
  CHECK(renewal_delay(reference_policy(), 6).count() == 0.12615275600694);
}

TEST_CASE("jitter spreads a cohort of 1024 jobs from a peak of 1024 to one of 26") {
  const Cohort lockstep = reference_cohort(0);
  CHECK(peak_of(lockstep.buckets) == 1024);
  CHECK(lockstep.buckets.size() == 12);

  const Cohort spread = reference_cohort(0.1);
  CHECK(spread.delays.size() == 12288);
  CHECK(peak_of(spread.buckets) == 26);
  CHECK(spread.buckets.size() == 2232);
  CHECK(spread.peaks == std::vector{26, 26, 20, 22, 18, 18, 15, 13, 13, 14, 14, 15});
  const auto [shortest, longest] = std::minmax_element(spread.delays.begin(), spread.delays.end());
  CHECK(std::lround(*shortest * 1e6) == 60'000'908);
  CHECK(std::lround(*longest * 1e6) == 65'999'095);
}

TEST_CASE("the largest digest stays under the maximum interval") {
  const RenewalPolicy policy{{}, Seconds{GENERATE(60.0, 1e300)}, GENERATE(0.1, 0.5)};
  const Seconds delay = renewal_delay(policy, 1, [](std::string_view) {
    Digest digest;
    digest.bytes.fill(0xff);
    return digest;
  });
  CHECK(delay.count() == std::nextafter(policy.maximum_interval().count(), 0));
}

TEST_CASE("a jitter below one ULP gives the interval") {
  CHECK(renewal_delay({{}, Seconds{60}, 1e-17}, 1).count() == 60);
}

TEST_CASE("a renewal falls due exactly at the boundary, counted from the last success") {
  RenewalSchedule schedule(reference_policy(), Seconds{30}, RealInstant{});
  schedule.begin(RealInstant{Seconds{1}});
  CHECK_FALSE(RealInstant{Seconds{1e9}} >= schedule.due_at());
  schedule.complete(true, RealInstant{Seconds{3}});

  const double boundary = 3 + renewal_delay(reference_policy(), 2).count();
  CHECK_FALSE(RealInstant{Seconds{std::nextafter(boundary, 0)}} >= schedule.due_at());
  CHECK(RealInstant{Seconds{boundary}} >= schedule.due_at());
  CHECK(schedule.metrics().last_scheduled_interval == renewal_delay(reference_policy(), 1));
  CHECK(schedule.metrics().last_elapsed.count() == 2);
}

TEST_CASE("polling and snapshots hash nothing") {
  int hashes = 0;
  RenewalSchedule schedule(reference_policy(), Seconds{30}, RealInstant{}, [&](std::string_view content) {
    ++hashes;
    return sha256(content);
  });
  int due = 0;
  for (int poll = 0; poll < 1000; ++poll) {
    due += RealInstant{Seconds{poll}} >= schedule.due_at() && schedule.metrics().generation == 0 ? 1 : 0;
  }
  CHECK(due == 999);
  CHECK(hashes == 1);
  schedule.begin(RealInstant{});
  schedule.complete(true, RealInstant{});
  CHECK(hashes == 2);
}

TEST_CASE("a failed generation is counted and never retried") {
  RenewalSchedule schedule(reference_policy(), Seconds{30}, RealInstant{});
  schedule.begin(RealInstant{});
  schedule.complete(false, RealInstant{Seconds{1}});
  CHECK(schedule.metrics().generation == 1);
  CHECK(schedule.metrics().failures == 1);
  CHECK_FALSE(RealInstant{Seconds{1e9}} >= schedule.due_at());
}

TEST_CASE("a generation cut short leaves no trace in the counts") {
  RenewalSchedule schedule(reference_policy(), Seconds{30}, RealInstant{});
  const RenewalMetrics before = schedule.metrics();
  schedule.begin(RealInstant{});
  schedule.abandon();
  CHECK(schedule.metrics() == before);
}

}  // namespace
}  // namespace mpid
