#include "sim/trace.hpp"

#include <fmt/ranges.h>

#include "base/overloaded.hpp"

namespace mpid::sim {
namespace {

template <typename Enum, typename... Names>
std::string_view among(Enum value, Names... names) {
  return std::array{names...}.at(static_cast<std::size_t>(value));
}

std::string kinds_text(const std::vector<LockKind>& kinds) {
  std::vector<std::string_view> names;
  for (const LockKind kind : kinds) names.push_back(name(kind));
  return fmt::format("{}", fmt::join(names, ","));
}

std::string inputs_text(const std::vector<campaign::Input>& inputs) {
  std::string text;
  for (const campaign::Input& input : inputs) text += " " + input.content;
  return text.empty() ? " none" : text;
}

std::string cause_text(const std::optional<Error>& cause, std::string_view otherwise) {
  return fmt::format(": {}", cause ? name(cause->category) : otherwise);
}

std::string results_text(const std::vector<OpResult>& results) {
  std::string text;
  for (const OpResult& result : results) {
    const std::string_view what = result.anomaly
                                      ? among(*result.anomaly, "granted", "refused", "not released",
                                              "unsupported", "missing", "changed", "failed")
                                      : "a value";
    text += fmt::format("{} {}", text.empty() ? ":" : ",", what);
  }
  return text;
}

std::string describe_proof(const Header& header, const auto& body) {
  const auto named = [&](std::string_view type, const std::string& rest = "") {
    return fmt::format("{} {}.{}{}", type, header.generation, header.phase, rest);
  };
  return std::visit(
      Overloaded{
          [&](const BeginGeneration&) { return named("BeginGeneration"); },
          [&](const PhaseRequest&) { return named("PhaseRequest"); },
          [&](const StallQuery&) { return named("StallQuery"); },
          [&](const GenerationResult& result) {
            return named("GenerationResult", cause_text(result.cause, "passed"));
          },
          [&](const Observation& seen) {
            return named("Observation", seen.error ? ": " + seen.error->detail : "");
          },
          [&](const PhaseReply& reply) { return named("PhaseReply", results_text(reply.results)); },
          [&](const EarlyFailure& early) { return named("EarlyFailure", results_text({early.result})); },
          [&](const StallReport& stall) { return named("StallReport", ": " + stall.call); },
      },
      body);
}

std::string describe_campaign(const campaign::Message& message) {
  using namespace campaign;
  const std::string type(among(message.index(), "Assign", "RunReport", "Returned", "Offer", "Stored",
                               "Inventory", "BeginCampaign", "Controls", "AskRuns", "GrantRuns", "Poll",
                               "MasterStatus", "StillStoring", "HandOver", "Announce", "Pull", "Piece",
                               "Share", "NewInputs", "OffersOver", "AllOffersOver"));
  return type +
         std::visit(Overloaded{
                        [](const Assign& assign) {
                          if (assign.replay_only) return ": replay " + assign.input.content;
                          return (assign.control ? ": control " : ": input ") + assign.input.content;
                        },
                        [](const RunReport& report) {
                          if (report.control)
                            return fmt::format(": the control {}", report.evidence == TargetEvidence::kWorks
                                                                       ? "has passed"
                                                                       : "has failed");
                          return fmt::format(": {}, outputs{}",
                                             report.symptom ? type_of(report.symptom->kind).noun : "exited",
                                             inputs_text(report.outputs));
                        },
                        [](const Offer& offer) {
                          std::string text = ": inputs";
                          for (const Candidate& each : offer.candidates) text += " " + each.input.content;
                          return text;
                        },
                        [](const BeginCampaign& begin) { return fmt::format(": fence {}", begin.fence); },
                        [](const Poll& poll) { return fmt::format(" {}", poll.id); },
                        [](const MasterStatus& status) {
                          return fmt::format(": {}{}", status.idle_for ? "idle" : "busy",
                                             status.poll ? fmt::format(", for poll {}", *status.poll) : "");
                        },
                        [](const auto&) { return std::string(); },
                    },
                    message);
}

}  // namespace

std::string_view name(SystemCall call) {
  return among(call, "open", "lock", "unlock", "write", "read", "stat", "close");
}

std::string_view name(Call call) {
  return among(call, "make", "remove", "create", "open", "open to append", "close", "close all files", "lock",
               "shared lock", "unlock", "write", "append", "sync", "read", "size", "open and read",
               "open and read afresh", "store", "load", "stat", "fstat", "rename", "link", "unlink",
               "lock in a child", "kill the child", "read the mount");
}

std::string describe(const Fault& fault) {
  std::string text(
      among(fault.kind, "late release", "mandatory locks", "cached misses", "stall", "broken guarantee",
            "local locks", "never releases", "private folder", "files replaced", "call fails", "refuses with",
            "call hangs", "locks dropped", "probe throws", "name unreadable", "clock goes back",
            "journal fails", "journal hangs", "unkillable target", "frozen", "signalled", "starved", "cut",
            "cancelled", "guard signalled", "guard stopped", "killed", "suspended", "slow link"));
  if (fault.kind == FaultKind::kCallFails || fault.kind == FaultKind::kCallHangs)
    text += fmt::format(" ({})", name(fault.call));
  if (fault.kind == FaultKind::kBrokenGuarantee)
    text += fmt::format(" ({}{})", name(fault.guarantee), fault.other_way ? ", the other way" : "");
  if (fault.kind <= FaultKind::kLocksDropped) {
    std::vector<std::uint32_t> hosts;
    for (std::uint32_t host = 0; host < 64; ++host) {
      if (fault.on_host(host)) hosts.push_back(host);
    }
    text += hosts.size() == 64 ? " on all hosts" : fmt::format(" on host {}", fmt::join(hosts, ","));
    if (fault.kinds.size() < kAllLockKinds.size()) text += " for " + kinds_text(fault.kinds);
  } else if (fault.kind <= FaultKind::kCut || fault.kind == FaultKind::kSlowLink) {
    text += fmt::format(": rank {}", fault.rank);
  }
  if (fault.kind == FaultKind::kCut && fault.other_way)
    text += fmt::format(", from host {}", fault.other_host);
  if (fault.error_number != 0) text += fmt::format(", errno {}", fault.error_number);
  if (fault.length > Seconds{0}) text += fmt::format(", {:g} s", fault.length.count());
  return text;
}

std::string describe(const Scenario& scenario) {
  const Settings& settings = scenario.settings;
  return fmt::format("{}, ranks on hosts {}, --locks {}, interval {:g} s, timeout {:g} s, grace {:g} s\n",
                     scenario.guarded ? "guard" : among(settings.command, "watch", "check", "run", "audit"),
                     fmt::join(scenario.host_of_rank, " "), kinds_text(settings.locks),
                     settings.interval.count(), scenario.timeout().count(), settings.shutdown_grace.count());
}

std::string describe(const Message& message) {
  return std::visit(
      Overloaded{
          [](const ProofRequest& request) { return describe_proof(request.header, request.body); },
          [](const ProofReply& reply) { return describe_proof(reply.header, reply.body); },
          [](const Keepalive&) { return std::string(); },
          [](const LeaseRequest&) { return std::string(); },
          [](const LeaseGrant&) { return std::string(); },
          [](const CommandGone&) { return std::string("CommandGone"); },
          [](const BeginClosing&) { return std::string("BeginClosing"); },
          [](const StopRequest& request) {
            return fmt::format("StopRequest: {}", request.errors.empty() ? name(request.reason)
                                                                         : name(request.errors[0].category));
          },
          [](const Stop& stop) { return "Stop" + cause_text(stop.cause, "planned"); },
          [](const StopAck&) { return std::string("StopAck"); },
          [](const Exit& exit) { return fmt::format("Exit {}", exit.exit_code); },
          [](const campaign::Message& work) { return describe_campaign(work); },
      },
      message);
}

std::string describe(const Record& record) {
  if (const auto* proof = std::get_if<Qualification>(&record)) {
    return fmt::format("generation {} {}", proof->generation, proof->passed ? "passed" : "failed");
  }
  if (const auto* step = std::get_if<AuditStep>(&record))
    return fmt::format("{}: {}", describe(step->assessment.claim), name(step->assessment.outcome));
  if (const auto* news = std::get_if<GuardNews>(&record); news != nullptr && news->ending) {
    if (!news->ended) return "for guard: ending";
    return fmt::format("for guard: {}{}{}", news->closed ? "closed" : "not closed",
                       news->silent_hosts.empty() ? "" : "; no word from ",
                       fmt::join(news->silent_hosts, " "));
  }
  const auto* verdict = std::get_if<Verdict>(&record);
  if (verdict == nullptr) return {};
  if (verdict->errors.empty())
    return fmt::format("verdict: exit {}, {}", verdict->exit_code, name(verdict->stop_reason));
  return fmt::format("verdict: exit {}, {}: {}", verdict->exit_code, name(verdict->errors[0].category),
                     verdict->errors[0].detail);
}

std::string describe(const campaign::StoreRequest& request, const CampaignFolder& folder) {
  using namespace campaign;
  return std::visit(
      Overloaded{
          [](const Recover&) {
            return std::string("store: lock, read the journals, win a fence, list the corpus");
          },
          [](const Join&) { return std::string("store: make a journal"); },
          [](const Heartbeat&) { return std::string("store: heartbeat"); },
          [](const Publish& batch) { return "store: publish in the corpus:" + inputs_text(batch.inputs); },
          [&](const FileFindings& batch) {
            std::string text = "store: file as findings:";
            for (const Finding& finding : batch.findings)
              text += fmt::format(" {}", folder.nodes.at(finding.input));
            return text;
          },
          [&](const Append& batch) {
            std::string text = "store: journal as done:";
            for (const DoneRecord& record : batch.records)
              text += fmt::format(" {}", folder.nodes.at(record.input));
            return text;
          },
          [](const auto&) { return std::string(); },
      },
      request);
}

}  // namespace mpid::sim
