// The records as lines of JSON. Their schemas are in config/, and a changed field set needs a new name.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/digest.hpp"
#include "base/time.hpp"
#include "proof/applications.hpp"
#include "proof/records.hpp"
#include "report/coverage_plot.hpp"
#include "report/hints.hpp"

namespace mpid {

inline constexpr std::string_view kMetricsSchema = "symcc-cluster-lock-renewal-metrics-v2";
inline constexpr std::string_view kQualificationSchema = "symcc-qualification-v1";
inline constexpr std::string_view kGuaranteesSchema = "symcc-guarantees-v1";
inline constexpr std::string_view kWitnessSchema = "symcc-witness-v1";
inline constexpr std::string_view kRecapSchema = "symcc-recap-v1";
inline constexpr std::string_view kProgressSchema = "symcc-progress-v1";
inline constexpr std::string_view kCampaignSchema = "symcc-campaign-v1";
inline constexpr std::string_view kGuidanceSchema = "symcc-guidance-v1";
inline constexpr std::string_view kVerdictSchema = "symcc-verdict-v1";

/// The fields of `work`.
inline constexpr std::array<std::pair<const char*, std::uint64_t WorkCounts::*>, 8> kWorkFields{{
    {"runs", &WorkCounts::runs},
    {"generated", &WorkCounts::generated},
    {"corpus", &WorkCounts::corpus},
    {"queued", &WorkCounts::queued},
    {"crashes", &WorkCounts::crashes},
    {"hangs", &WorkCounts::hangs},
    {"set_aside", &WorkCounts::set_aside},
    {"busy_workers", &WorkCounts::busy_workers},
}};

/// The findings for which `work` has no field.
inline constexpr std::array<std::pair<const char*, std::uint64_t WorkCounts::*>, 4> kFurtherFindingFields{{
    {"engine_crashes", &WorkCounts::engine_crashes},
    {"slow_solves", &WorkCounts::slow_solves},
    {"not_repeated", &WorkCounts::not_repeated},
    {"cramped_runs", &WorkCounts::cramped_runs},
}};

/// What stays the same through one start.
struct ReportContext {
  Epoch epoch{};
  std::string start_id{};
  std::string batch_job_id{};  ///< Empty outside a batch job.
  std::string directory{};
  bool explain = false;  ///< Draw the table of hosts against lock kinds, as `check` does.
  bool colour = false;
  std::vector<LockKind> locks{};
  std::vector<Application> applications{};
  std::vector<std::string> audited{};  ///< The folders of `audit`, which writes one report and no records.
  bool audit_as_json = false;
  std::string version{};
  std::string scratch{};  ///< The folder of --scratch, if any.
  std::string afl_sync{};
  bool witness_would_do = false;
  MpiLibrary mpi{};
};

/// Per second, between the last two progress records.
struct WorkRates {
  double runs = 0;
  double generated = 0;
  double corpus = 0;
};

/// Facts from earlier records that later ones refer to.
struct ReportMemory {
  HintContext hints{};
  std::optional<WallTime> last_proved_at{};
  WorkRates rates{};
  std::vector<CoveragePoint> coverage{};  ///< By uptime, at each change.
};

std::string record_json(const Record& record, const ReportContext& context, const ReportMemory& memory,
                        WallTime now);

}  // namespace mpid
