#include "campaign/diagnosis.hpp"

#include "base/text.hpp"
#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

const std::string kQsym = "This is SymCC running with the QSYM backend\n";
const CampaignSettings kPlain{.target = {"./t"}};
const CampaignSettings kLimited{.target = {"./t", "@@"}, .memory_limit = 64U << 20U};

TargetEnd exited(int status, const std::string& errors = "") {
  return {{.kind = ProcessExit::Kind::kExited, .code = status, .error_tail = errors}};
}
TargetEnd killed(int signal, const std::string& errors = "") {
  return {{.kind = ProcessExit::Kind::kSignalled, .code = signal, .error_tail = errors}};
}
std::string cause(const TargetEnd& end, std::string_view input = "",
                  const CampaignSettings& settings = kPlain) {
  return symptom_of(FindingKind::kCrash, end, input, settings).cause;
}

TEST_CASE("a silent run is explained by what it did") {
  const auto says = [](const TargetEnd& end, const char* words, const CampaignSettings& settings = kPlain) {
    return explain_no_output(end, settings).find(words) != std::string::npos;
  };
  CHECK(says(exited(0), "not instrumented"));
  CHECK(says({.timed_out = true}, "raise -t"));
  CHECK(says(killed(SIGABRT), "SIGABRT"));
  CHECK(says(killed(SIGABRT), "--memory-limit of 64 MiB", kLimited));
  CHECK(says(exited(127, "libz3.so: failed to map segment"), "--memory-limit of 64 MiB", kLimited));
  CHECK(says(exited(127), "missing"));
  CHECK(says(exited(0, kQsym), "add @@"));
  CHECK(says(exited(1, kQsym), "leave @@ out", kLimited));
  CHECK(says(exited(1, kQsym), "or raise --memory-limit", kLimited));
  CHECK(says(killed(SIGABRT, "x.c:3:9: runtime error: shift"), "halt_on_error=0"));
  CHECK(says(exited(255, kQsym), "exited 255"));
  CHECK_FALSE(says(exited(255, kQsym), "standard input"));
  CHECK(says(exited(0, "This is SymCC running with the simple backend"), "build it with the QSYM backend"));
}

TEST_CASE("only a complaint of the loader or a wrapper means that a program never ran") {
  const std::string loader = "p: error while loading shared libraries: libz3.so.4";
  CHECK(exited(127, loader).failed_to_load());
  CHECK(exited(127, "wrapper: 2: ./p: not found").failed_to_load());
  CHECK_FALSE(exited(127, "unknown command").failed_to_load());
  CHECK_FALSE(exited(1, loader).failed_to_load());
  CHECK_FALSE(exited(127, kQsym + loader).failed_to_load());
}

TEST_CASE("the explanation ends with whole characters of the target's last words, and fits an error") {
  std::string errors;
  for (int count = 0; count < 600; ++count) errors += "€";
  const std::string text = explain_no_output(exited(0, errors + "\nusage: x\n\n"), kPlain);
  CHECK(text.find("ended: €") != std::string::npos);
  CHECK(text.ends_with("€ usage: x"));
  CHECK(explain_no_output(exited(1, std::string(2000, 'x')), kLimited).size() < kMaxErrorCharacters - 60);
}

TEST_CASE("a death is a signal, a shell's report of one, or a sanitizer's verdict") {
  CHECK(exited(139).signal() == SIGSEGV);
  CHECK(exited(134).died());
  for (const int status : {0, 1, 128, 130, 141, 143, 255}) CHECK_FALSE(exited(status).died());
  CHECK(exited(143).may_be_ended_from_outside());
  CHECK(exited(1, "SUMMARY: AddressSanitizer: SEGV").died());
  CHECK(exited(0, "SUMMARY: AddressSanitizer: heap-use-after-free").died());
  CHECK(exited(23, "SUMMARY: LeakSanitizer: SEGV").died());
  CHECK_FALSE(exited(1, "SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior").died());
}

TEST_CASE("a cause keeps what names the bug, and loses what differs between its inputs") {
  CHECK(cause(killed(SIGSEGV, kQsym + "Performing fully concrete execution\n")) == "SIGSEGV");
  CHECK(cause(exited(139, "./w: line 2: 4711 Segmentation fault ./t\n")) == "SIGSEGV");
  CHECK(cause(killed(SIGABRT, "t: x2.c:12: f: Assertion `n < 3' failed.\n")) ==
        "SIGABRT: t: x2.c:12: f: Assertion `n < N' failed.");
  CHECK(cause(killed(SIGABRT, "bad tag abc at 0x7ffe12 in /tmp/symcc-worker-aB3xYz/input: 17\n"), "abc\n") ==
        "SIGABRT: bad tag INPUT at N in @@: N");
  CHECK(cause(killed(SIGABRT, "length:17\n")) == cause(killed(SIGABRT, "length:18\n")));
}

TEST_CASE("a run is cramped if it comes close to its limit on memory, or says that it ran out") {
  const CampaignSettings roomy{.memory_limit = 512U << 20U};
  CHECK(TargetEnd{{.peak_memory = 200U << 20U}}.cramped(roomy));
  CHECK_FALSE(TargetEnd{{.peak_memory = 100U << 20U}}.cramped(roomy));
  CHECK(exited(1, "out of memory").cramped(roomy));
  CHECK_FALSE(exited(1, "out of memory").cramped(kPlain));
}

TEST_CASE("a cause names the limit on memory") {
  CHECK(cause(killed(SIGABRT, "what():  std::bad_alloc"), "", kLimited) ==
        "SIGABRT, out of memory under --memory-limit: what():  std::bad_alloc");
  CHECK(cause(killed(SIGSEGV), "", kLimited) == "SIGSEGV, perhaps because of --memory-limit");
}

TEST_CASE("a sanitizer's report is kept from its first line to its summary, which is the cause") {
  const std::string report =
      "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x6020\n    #0 0x4f in f x.c:3\n\n"
      "SUMMARY: AddressSanitizer: heap-buffer-overflow x.c:3:9 in f";
  const Symptom symptom =
      symptom_of(FindingKind::kCrash, killed(SIGABRT, "noise\n" + report + "\nShadow bytes\n"), "", kPlain);
  CHECK(symptom.sanitizer_report == report);
  CHECK(symptom.cause == "AddressSanitizer: heap-buffer-overflow x.c:3:9 in f");
}

}  // namespace
}  // namespace mpid::campaign
