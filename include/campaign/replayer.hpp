// Runs one input after another through the coverage target's fork server, which it starts when it needs one.
//
// A child that takes too long is killed together with its server. The id that the server gives for it may
// mean another process here, as when a wrapper starts it in a container.
#pragma once

#include "campaign/afl_protocol.hpp"
#include "campaign/diagnosis.hpp"
#include "campaign/worker_actions.hpp"

namespace mpid::campaign {

/// How the detail of an error begins that blames the coverage target.
inline constexpr std::string_view kCoverageFault = "the coverage target";

class Replayer {
 public:
  /// How one input has fared.
  struct Outcome {
    Replay::End end = Replay::End::kUnmeasured;
    Bits features{};
    TargetEnd child{};
    std::optional<Error> fault{};  ///< Why the coverage target cannot be used at all.
    /// False for the first and the last input of a persistent child, whose edges differ whatever it reads.
    bool comparable = true;
  };

  /// `settings` must outlive it.
  explicit Replayer(const CampaignSettings& settings) : settings_(settings) {}

  /// `input` must stay until the outcome.
  void begin(std::string_view input, Instant now, RunActions& out);
  std::optional<Outcome> handle(RunEvent event, Instant now, RunActions& out);
  [[nodiscard]] Instant next_tick() const { return deadline_; }

 private:
  enum class State : std::uint8_t { kNoServer, kGreeting, kReady, kChildRuns, kWornOut };

  void attempt(Instant now, RunActions& out);
  void hear(std::string_view bytes, Instant now, RunActions& out);
  void hear_of_child(RunActions& out);
  void stop(RunActions& out);
  std::optional<Outcome> server_gone(ProcessExit exit, Instant now, RunActions& out);
  [[nodiscard]] Outcome fault(const std::string& what, const ProcessExit& exit) const;
  [[nodiscard]] std::string why_no_greeting(const ProcessExit& exit) const;

  const CampaignSettings& settings_;
  std::size_t losses_ = 0;  ///< Servers that have failed since the last child ended.
  bool persistent_ = false;

  // The current server.
  State state_ = State::kNoServer;
  bool stopped_ = false;
  bool replied_ = false;
  std::string refusal_;
  std::uint32_t map_size_ = 0;
  std::size_t replays_ = 0;
  std::size_t pauses_in_a_row_ = 0;
  std::string heard_;
  Instant deadline_ = kNever;

  // The current input.
  std::string_view input_;
  Seconds limit_{};
  bool repeated_ = false;
};

}  // namespace mpid::campaign
