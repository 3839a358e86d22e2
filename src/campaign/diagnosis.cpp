#include "campaign/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "campaign/target.hpp"

namespace mpid::campaign {
namespace {

using Kind = ProcessExit::Kind;
constexpr auto kNowhere = std::string_view::npos;

constexpr std::string_view kBanner = "This is SymCC";
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;
/// A shell reports its child's signal as an exit status of this much more.
constexpr int kShellSignalBase = 128;
constexpr std::size_t kRecordedErrorBytes = 2048;
constexpr std::size_t kRecordedReportBytes = 8192;
constexpr std::size_t kCauseCharacters = 200;

struct FatalSignal {
  int number;
  std::string_view name;
  std::string_view shells_words;
};
constexpr auto kFatalSignals = std::to_array<FatalSignal>({{SIGILL, "SIGILL", "Illegal instruction"},
                                                           {SIGTRAP, "SIGTRAP", "Trace/breakpoint trap"},
                                                           {SIGABRT, "SIGABRT", "Aborted"},
                                                           {SIGBUS, "SIGBUS", "Bus error"},
                                                           {SIGFPE, "SIGFPE", "Floating point exception"},
                                                           {SIGKILL, "SIGKILL", "Killed"},
                                                           {SIGSEGV, "SIGSEGV", "Segmentation fault"},
                                                           {SIGSYS, "SIGSYS", "Bad system call"}});

const FatalSignal* fatal_signal(int number) {
  const auto found = std::ranges::find(kFatalSignals, number, &FatalSignal::number);
  return found == kFatalSignals.end() ? nullptr : &*found;
}

std::string signal_text(int number) {
  return fatal_signal(number) != nullptr ? std::string(fatal_signal(number)->name)
                                         : fmt::format("signal {}", number);
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return text.find(phrase) != kNowhere; });
}

bool printed(const TargetEnd& end, std::initializer_list<std::string_view> phrases) {
  return has_any(end.exit.error_head, phrases) || has_any(end.exit.error_tail, phrases);
}

int status_of(const TargetEnd& end) { return end.exit.kind == Kind::kExited ? end.exit.code : 0; }

bool ran_out_of_memory(const TargetEnd& end) {
  return printed(end, {"bad_alloc", "ut of memory", "annot allocate", "ailed to allocate", "memory exhausted",
                       "memory allocation", "failed to map segment", "ReserveShadowMemoryRange"});
}

/// No more than `bytes`, in whole characters and without the last line break.
std::string_view tail_of(std::string_view text, std::size_t bytes) {
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  text.remove_prefix(text.size() - std::min(text.size(), bytes));
  while (!text.empty() && (static_cast<unsigned char>(text.front()) & 0xC0U) == 0x80U) text.remove_prefix(1);
  return text;
}

/// The last line that `wanted` accepts, or an empty one.
template <typename Predicate>
std::string_view last_line(std::string_view text, Predicate wanted) {
  while (!(text = tail_of(text, text.size())).empty()) {
    const std::string_view line = text.substr(text.rfind('\n') + 1);
    if (wanted(line)) return line;
    text.remove_suffix(line.size());
  }
  return {};
}

std::string_view sanitizer_summary(std::string_view errors) {
  return last_line(errors, [](std::string_view line) {
    return line.starts_with("SUMMARY: ") && has_any(line, {"Sanitizer: "});
  });
}

/// From its first line, if that is still there, to its summary.
std::string_view sanitizer_report(std::string_view errors) {
  std::string_view last = sanitizer_summary(errors);
  const auto opens = [](std::string_view line) {
    return has_any(line, {": runtime error: "}) ||
           (has_any(line, {"ERROR: ", "WARNING: "}) && has_any(line, {"Sanitizer"}));
  };
  if (!last.empty()) errors = errors.substr(0, last.data() + last.size() - errors.data());
  const std::string_view first = last_line(errors, opens);
  if (first.empty()) return last.empty() ? last : tail_of(errors, kRecordedReportBytes);
  return errors.substr(first.data() - errors.data(), kRecordedReportBytes);
}

/// Whether a number after `text` is a line or column of a file, or an offset in a program.
bool ends_in_a_place(std::string_view text) {
  const std::string_view word = text.substr(text.rfind(' ') + 1);
  return word.ends_with('+') || (word.ends_with(':') && has_any(word, {"."}));
}

/// Replaces what differs between two runs into one bug: the input, its path, and numbers that are no place in
/// the program.
std::string masked(std::string_view line, std::string_view input) {
  constexpr std::size_t kShortestMaskedInput = 3;
  const auto in_word = [](char each) {
    return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '_';
  };
  input = tail_of(input, input.size());
  std::string text;
  while (!line.empty()) {
    std::size_t length = std::max<std::size_t>(1, std::ranges::find_if_not(line, in_word) - line.begin());
    if (input.size() >= kShortestMaskedInput && line.starts_with(input) && length <= input.size()) {
      length = input.size();
      text += "INPUT";
    } else if (line.starts_with(kWorkspacePrefix)) {
      length = std::min(line.size(), line.find_first_of(" :'\""));
      text.erase(text.find_last_of(" '\"") + 1);
      text += "@@";
    } else if (std::isdigit(static_cast<unsigned char>(line.front())) != 0 && !ends_in_a_place(text)) {
      text += 'N';
    } else {
      text += line.substr(0, length);
    }
    line.remove_prefix(length);
  }
  return one_line(text, kCauseCharacters);
}

std::string cause_of_death(const TargetEnd& end, std::string_view input, const CampaignSettings& settings) {
  const std::string_view errors = end.exit.error_tail;
  const bool limited = settings.memory_limit.has_value();
  if (const std::string_view summary = sanitizer_summary(errors); !summary.empty())
    return masked(summary.substr(summary.find(' ') + 1), {});

  const FatalSignal* signal = fatal_signal(end.signal());
  const std::string_view words = last_line(errors, [&](std::string_view line) {
    const bool of_engine =
        has_any(line, {kBanner, "fully concrete execution", "as symbolic", "Reading program input"}) ||
        line.starts_with("[STAT]") || line.starts_with("[INFO]");
    return !of_engine && (signal == nullptr || !has_any(line, {signal->shells_words}));
  });
  std::string cause = signal_text(end.signal());
  if (ran_out_of_memory(end)) {
    cause += limited ? ", out of memory under --memory-limit" : ", out of memory";
  } else if (end.signal() == SIGKILL) {
    cause += ", perhaps from the out-of-memory killer";
  } else if (limited && !has_any(words, {"ssert", "runtime error"})) {
    cause += ", perhaps because of --memory-limit";
  }
  return words.empty() ? cause : fmt::format("{}: {}", cause, masked(words, input));
}

bool blames_memory(const TargetEnd& end, const CampaignSettings& settings) {
  return settings.memory_limit && (end.died() || ran_out_of_memory(end));
}

std::string cause_of_silence(const TargetEnd& end, const CampaignSettings& settings) {
  const int status = status_of(end);
  if (end.timed_out) return "the target ran out of time; raise -t, or check that it reads its input";
  const std::string ending = "the target " + end.ending_text();
  if (end.died() && printed(end, {": runtime error: "}))
    return ending + " at a report of UBSan; mend that, or set UBSAN_OPTIONS=halt_on_error=0";
  if (blames_memory(end, settings)) {
    return fmt::format("{} under a --memory-limit of {} MiB; raise that, or leave it out for a sanitizer",
                       ending, settings.memory_limit.value() >> 20U);
  }
  if (end.died()) return ending + "; check that it is built for this host, and its SYMCC_* variables";
  if (status == kCannotExecute || status == kNotFound)
    return ending + ", so a program or library that it needs is probably missing";
  if (printed(end, {"running with the simple backend"}))
    return "the target uses SymCC's simple backend, which writes no files; build it with the QSYM backend";
  const std::string_view guess =
      !printed(end, {kBanner})
          ? "never printed \"This is SymCC\", so it is probably not instrumented; build it with symcc"
      : takes_file(settings.target) ? "probably ignores the file @@; leave @@ out if it reads standard input"
                                    : "probably ignores standard input; add @@ if it takes a file name";
  if (status == 0) return fmt::format("the target {}", guess);
  // A parser that is given no input often exits 1 or 2. Other statuses say more than a guess would.
  if (status > 2 && printed(end, {kBanner})) return ending + "; run it by hand to see why";
  return fmt::format("{}, and {}", ending, guess);
}

}  // namespace

int TargetEnd::signal() const {
  if (exit.kind == Kind::kSignalled) return exit.stopped ? 0 : exit.code;
  const int reported = status_of(*this) - kShellSignalBase;
  return !exit.stopped && fatal_signal(reported) != nullptr ? reported : 0;
}

// Unless it is told to abort, a sanitizer exits 1 like any parser, and a wrapper may hide even that. The
// other reports of UBSan and TSan need not be fatal.
bool TargetEnd::died() const {
  return signal() != 0 || has_any(sanitizer_summary(exit.error_tail),
                                  {"AddressSanitizer: ", "MemorySanitizer: ", ": SEGV", ": BUS", ": FPE",
                                   ": ILL", ": ABRT", ": stack-overflow"});
}

bool TargetEnd::began_sanitizer_report() const { return !sanitizer_report(exit.error_tail).empty(); }

bool TargetEnd::may_be_ended_from_outside() const {
  const int number = exit.kind == Kind::kSignalled ? exit.code : status_of(*this) - kShellSignalBase;
  return exit.interrupted || (!exit.stopped && (number == SIGTERM || number == SIGINT || number == SIGKILL));
}

bool TargetEnd::failed_to_load() const {
  const int status = status_of(*this);
  return (status == kNotFound || status == kCannotExecute) && !printed(*this, {kBanner}) &&
         printed(*this, {"error while loading shared libraries", "not found", "No such file",
                         "Permission denied", "Text file busy", "Exec format error"});
}

// The limit is on address space. Libraries, stacks and malloc's arenas take much of that without being
// resident, and the allocation that fails may be one that doubles a table.
bool TargetEnd::cramped(const CampaignSettings& settings) const {
  constexpr std::uint64_t kNotResident = 192U << 20U;
  return settings.memory_limit &&
         (2 * exit.peak_memory + kNotResident > *settings.memory_limit || ran_out_of_memory(*this));
}

std::string TargetEnd::ending_text() const {
  return signal() != 0 ? "died of " + signal_text(signal()) : fmt::format("exited {}", status_of(*this));
}

std::string last_words(const ProcessExit& exit) {
  constexpr std::size_t kQuotedBytes = 250;
  const std::string_view words = tail_of(exit.error_tail, kQuotedBytes);
  return words.empty() ? "Its standard error was empty" : "Its standard error ended: " + one_line(words);
}

std::string explain_no_output(const TargetEnd& end, const CampaignSettings& settings) {
  std::string cause = cause_of_silence(end, settings);
  if (end.cramped(settings) && !blames_memory(end, settings)) cause += ", or raise --memory-limit";
  return fmt::format("{}. {}", cause, last_words(end.exit));
}

Symptom symptom_of(FindingKind kind, const TargetEnd& end, std::string_view input,
                   const CampaignSettings& settings) {
  std::string cause;
  if (kind == FindingKind::kCramped) {
    cause = fmt::format("close to the --memory-limit of {} MiB, where the solver gives up silently",
                        settings.memory_limit.value() >> 20U);
  } else if (end.timed_out) {
    cause = fmt::format("no end within -t {:g} s", settings.run_timeout.count());
  } else {
    cause = cause_of_death(end, input, settings);
  }
  return {.kind = kind,
          .cause = std::move(cause),
          .signal = end.signal(),
          .sanitizer_report = std::string(sanitizer_report(end.exit.error_tail)),
          .error_tail = std::string(tail_of(end.exit.error_tail, kRecordedErrorBytes)),
          .input_bytes = input.size()};
}

}  // namespace mpid::campaign
