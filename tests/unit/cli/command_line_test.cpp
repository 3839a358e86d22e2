#include "cli/command_line.hpp"

#include <filesystem>

#include "base/wire.hpp"
#include "cli/help.hpp"
#include "cli/settings_table.hpp"
#include "cli/values.hpp"
#include "unit/catch.hpp"

namespace mpid {
namespace {

using Words = std::vector<std::string>;

const std::string kEpoch = "b9d9ec210ac50c16ce5f17cf2e77a065cabcfa11be55287d37eb02dbe2428001";

Request request_of(const std::string& line, const Words& environment = {}) {
  return read_request(*shell_words(line), environment);
}

Settings accepted(const std::string& line, const Words& environment = {}) {
  const Request request = request_of(line, environment);
  REQUIRE(request.problem.value_or("") == "");
  return request.settings;
}

bool mentions(const std::optional<std::string>& text, std::string_view part) {
  return text && text->find(part) != std::string::npos;
}

TEST_CASE("--for stands for the kinds of lock of its applications, and adds to those of --locks") {
  using enum LockKind;
  CHECK(accepted("/dir --for sqlite").locks == std::vector{kPosix});
  CHECK(accepted("/dir --for sqlite,hdf5").locks == std::vector{kFlock, kPosix});
  CHECK(accepted("/dir --for sqlite --locks ofd").locks == std::vector{kPosix, kOfd});
  CHECK(accepted("/dir --for hdf5", {"SYMCC_SHARED_STATE_LOCK_KINDS=ofd"}).locks ==
        std::vector{kFlock, kOfd});
  CHECK(accepted("/dir --for git").locks == std::vector{kFlock, kPosix});
  CHECK(accepted("/dir --locks flock --require byte-ranges").locks == std::vector{kFlock, kPosix});
}

TEST_CASE("applications may be typed in any case and order, and an unknown one is refused with the list") {
  const std::vector wanted{Application::kSqliteWal, Application::kGit};
  CHECK(accepted("check /dir --for 'Git, SQLite_WAL'").applications == wanted);
  CHECK(accepted("check /dir --for git --for sqlite-wal,git").applications == wanted);
  CHECK(accepted("guard /dir -- true", {"SYMCC_SHARED_STATE_FOR= git sqlite-wal\r"}).applications == wanted);
  CHECK(mentions(request_of("check /dir --for postgres").problem, "any of sqlite, sqlite-wal, hdf5"));
  CHECK(mentions(request_of("run -i in -o /dir --for git -- t").problem, "--for is for watch, check"));
}

TEST_CASE("an application, or any guarantee but fresh-data, needs real hosts") {
  CHECK(accepted("/dir --for git").require_cross_host);
  CHECK(accepted("/dir --require atomic-rename").require_cross_host);
  CHECK_FALSE(accepted("/dir --require fresh-data").require_cross_host);
  CHECK_FALSE(accepted("/dir --for git --rehearse 2").require_cross_host);
}

TEST_CASE("audit takes several folders, and no more than 64") {
  CHECK(accepted("audit -o /a /b -- /c", {"SYMCC_SHARED_STATE_DIR=/d"}).folders() == Words{"/a", "/b", "/c"});
  CHECK(accepted("audit", {"SYMCC_SHARED_STATE_DIR=/d"}).folders() == Words{"/d"});
  Words words(66, "/dir");
  words.front() = "audit";
  CHECK(mentions(read_request(words, {}).problem, "at most 64 folders"));
}

TEST_CASE("a command line from a script with CRLF line ends means the same") {
  CHECK(read_request({"check", "/dir\r"}, {}).settings.directory == "/dir");
  CHECK(read_request({"/dir", "--metrics", "/records\r"}, {}).settings.metrics_file == "/records");
  CHECK(read_request({"status", "/records", "--json\r"}, {}).json);
  CHECK(read_request({"guard", "/dir", "--", "solver", "\r"}, {}).guard.command == Words{"solver"});
  CHECK(read_request({"/odd\r", "--"}, {}).settings.directory == "/odd\r");
}

TEST_CASE("the defaults are those that are promised") {
  const Settings settings = accepted("run -i /seeds -o /dir -- target");
  CHECK(settings.probe);
  CHECK(settings.local_probe_timeout.count() == 5);
  CHECK(settings.probe_timeout.count() == 30);
  CHECK(settings.interval.count() == 60);
  CHECK(settings.jitter == 0.1);
  CHECK(settings.max_contenders == 32);
  CHECK(settings.locks == std::vector{LockKind::kFlock, LockKind::kPosix});
  CHECK(!(settings.require_cross_host || !settings.guarantees.empty() || settings.max_generations));
  CHECK(settings.workers_per_master == 90);
  CHECK(settings.wall_timeout.count() == 0);
  CHECK(settings.shutdown_grace.count() == 10);
  CHECK(settings.metrics_file.empty());
  CHECK(settings.log_level == LogLevel::kInfo);
  CHECK(settings.epoch != accepted("/dir").epoch);
  const CampaignSettings& campaign = settings.campaign;
  CHECK(campaign.failed_directory == "/dir");
  CHECK(campaign.run_timeout.count() == 90);
  CHECK(campaign.max_idle.count() == 60);
  CHECK(campaign.solver_map);
  CHECK(campaign.input_max_bytes == 268435456);
  CHECK(campaign.result_max_bytes == 268435456);
  CHECK(campaign.result_max_objects == 4096);
}

TEST_CASE("the lease follows the run timeout unless it is given") {
  const auto lease = [](const std::string& flags) {
    return accepted("run -i /seeds -o /dir " + flags + " -- target").campaign.lease_ttl.count();
  };
  CHECK(lease("") == 360);
  CHECK(lease("-t 5") == 120);
  CHECK(lease("--lease-ttl 3") == 3);
}

TEST_CASE("beside AFL++ a campaign needs no seeds, and ends for being idle only if it is told to") {
  CHECK(accepted("run -o out --afl-sync sync -- ./t").campaign.max_idle > Seconds{1e12});
  CHECK(accepted("run -o out --afl-sync sync --max-idle 60 -- ./t").campaign.max_idle == Seconds{60});
  CHECK(accepted("run -i in -o out --coverage-target ./c -- ./t").campaign.max_idle == Seconds{60});
}

TEST_CASE("the cap and the limit on a replay need a coverage target") {
  for (const std::string flag : {"--solve-cap", "--replay-timeout"}) {
    CHECK(mentions(request_of("run -i in -o out " + flag + " 2 -- ./t").problem,
                   flag + " needs --coverage-target"));
    CHECK(accepted("run -i in -o out --coverage-target ./c " + flag + " 2 -- ./t x")
              .campaign.coverage_command() == Words{"./c", "x"});
  }
}

TEST_CASE("a flag beats its variable, and an empty variable is unset") {
  const std::string variable = "SYMCC_SHARED_STATE_CLUSTER_REQUALIFY_INTERVAL=";
  CHECK(accepted("/dir", {variable + "7"}).interval.count() == 7);
  CHECK(accepted("/dir --interval 8", {variable + "rubbish"}).interval.count() == 8);
  CHECK(accepted("/dir", {variable}).interval.count() == 60);
  CHECK(accepted("/dir", {variable + " \r"}).interval.count() == 60);
  CHECK(accepted("/flag", {"SYMCC_SHARED_STATE_DIR=/variable"}).directory == "/flag");
}

TEST_CASE("settings as people type them equal clean ones") {
  const Settings clean = accepted(
      "run -i /seeds -o /dir --interval 0.12 --probe-timeout 90 --locks flock,ofd --no-probe "
      "--require cross-host,fresh-data --log-level warn --memory-limit 1610612736 --epoch " +
      kEpoch + " -- t");
  const Settings typed =
      accepted("--require=Fresh-Data RUN -i/seeds --memory-limit '1.5 GB' --require cross-host -- t",
               {"SYMCC_SHARED_STATE_DIR= /dir\r", "SYMCC_SHARED_STATE_CLUSTER_REQUALIFY_INTERVAL=\t120 MS\r",
                "SYMCC_SHARED_STATE_CLUSTER_PROBE_TIMEOUT=+1.5m",
                "SYMCC_SHARED_STATE_LOCK_KINDS=OFD, flock,ofd,", "SYMCC_SHARED_STATE_FS_PROBE=False\r",
                "SYMCC_LOG_LEVEL=WARNING", "SYMCC_STANDALONE_WORK_EPOCH=B9D9" + kEpoch.substr(4) + "\r"});
  CHECK(wire::encode(typed) == wire::encode(clean));
}

TEST_CASE("every setting refuses rubbish with its name, the value and the range") {
  for (const SettingGroup& group : settings_table()) {
    const std::string verb(name(group.verbs.front()));
    const std::string tail = verb == "run" || verb == "guard" ? " -- program" : "";
    for (const Setting& setting : group.settings) {
      Request scratch;
      CHECK((setting.default_value.empty() || setting.reader.read(setting.default_value, scratch)));
      if (setting.reader.read("some text", scratch)) continue;
      for (const std::string value : {"nan", "-inf", "1e999", "-1", "0,5", "0x10", "5 parsecs"}) {
        if (setting.flag == kTrustFlag && value == "0,5") continue;  // Two users.
        std::vector<std::pair<std::string_view, Request>> tries;
        const std::string variable(setting.variable);
        const std::string flag(setting.flag);
        if (!variable.empty())
          tries.emplace_back(setting.variable, request_of(verb + tail, {variable + "=" + value}));
        if (!setting.value.empty())
          tries.emplace_back(setting.flag, request_of(verb + " " + flag + " '" + value + "'" + tail));
        for (const auto& [origin, request] : tries) {
          INFO(origin << " " << value << ": " << request.problem.value_or("accepted"));
          CHECK((mentions(request.problem, origin) && mentions(request.problem, value) &&
                 mentions(request.problem, setting.reader.range)));
        }
      }
    }
  }
}

TEST_CASE("ranges hold to their very ends") {
  const auto [flag, below, least, most, above] =
      GENERATE(std::array<const char*, 5>{"--local-probe-timeout", "0.0009", "1ms", "1m", "60.001"},
               std::array<const char*, 5>{"--probe-timeout", "0", "0.001", "1h", "3601"},
               std::array<const char*, 5>{"--interval", "-1e-9", "0", "24h", "86400.5"},
               std::array<const char*, 5>{"--jitter", "-0.01", "0", ".5", "0.5000001"},
               std::array<const char*, 5>{"--lease-ttl", "999ms", "1", "86400", "86401"},
               std::array<const char*, 5>{"--shutdown-grace", "99ms", "100ms", "3600", "61m"},
               std::array<const char*, 5>{"--max-contenders", "0", "1", "18446744073709551615",
                                          "18446744073709551616"});
  const std::string line = std::string("/dir ") + flag + "=";
  CHECK(request_of(line + below).problem);
  CHECK(!request_of(line + least).problem);
  CHECK(!request_of(line + most).problem);
  CHECK(request_of(line + above).problem);
}

TEST_CASE("a mistaken command line is told what is wrong") {
  const auto [line, words] = GENERATE(table<std::string, std::string>({
      {"", "DIR is required"},
      {"''", "must be a path"},
      {"chek /dir", "did you mean check?"},
      {"/dir --intervall 5", "did you mean --interval?"},
      {"/dir --interval", "--interval"},
      {"--metrics= /dir", "--metrics (SYMCC_METRICS_FILE) is ''"},
      {"/dir /other", "unexpected argument '/other'"},
      {"/dir -o /other", "unexpected argument '/dir'"},
      {"/dir --no-probe", "run only"},
      {"/dir --require none,cross-host", "--require"},
      {"check /dir -t 5", "--timeout is for run, not for check"},
      {"run -o /dir -- target", "-i SEEDS"},
      {"run -i /seeds -o /dir ./target -x @@", "after --"},
      {"guard /dir --", "after --"},
      {"guard /dir --launcher \"ssh 'x\" -- true", "--launcher"},
      {"status", "needs FILE"},
      {"status file --json --prometheus", "choose one"},
  }));
  const Request request = request_of(line);
  INFO(line << ": " << request.problem.value_or("accepted"));
  CHECK(mentions(request.problem, words));
}

TEST_CASE("where -- is forgotten, a program's own --help and --version are not answered") {
  for (const char* line : {"guard /dir python3 --version", "guard /dir df -h", "run -o /dir ./target -V"}) {
    const Request request = request_of(line);
    CHECK((mentions(request.problem, "after --") && !request.help && !request.version));
  }
  CHECK(request_of("guard --help").help);
  CHECK(request_of("guard /dir -h").help);
}

TEST_CASE("beside a problem, the metrics file is still known") {
  CHECK(request_of("/dir --jitter 9 --bogus --metrics /file").settings.metrics_file == "/file");
  CHECK(request_of("/dir --metrics /file --interval").settings.metrics_file == "/file");
}

TEST_CASE("paths become absolute and are otherwise untouched, and so is the target") {
  const std::string here = std::filesystem::current_path();
  const Settings settings = accepted("run -i '[a,b]' -o ' dir ' -f check -- ./t --help -- '' @@");
  CHECK(settings.campaign.input_directories == std::vector{here + "/[a,b]"});
  CHECK(settings.directory == here + "/ dir ");
  CHECK(settings.campaign.failed_directory == here + "/check");
  CHECK(settings.campaign.target == Words{"./t", "--help", "--", "", "@@"});
  CHECK(accepted("-- -dir").directory == here + "/-dir");
  CHECK(accepted("watch check").directory == here + "/check");
}

TEST_CASE("check requires real hosts unless it rehearses") {
  CHECK(accepted("check /dir --require none").require_cross_host);
  CHECK(!accepted("check /dir --rehearse 2").require_cross_host);
  CHECK(accepted("check /dir --rehearse 2 --require cross-host").require_cross_host);
}

TEST_CASE("only unknown variables among our own get a warning") {
  const Request request = request_of("/dir", {"SYMCC_SHARED_STATE_LOCK_KIND=ofd", "SYMCC_OUTPUT_DIR=/out",
                                              "SYMCC_STANDALONE_INPUT_MAX_BYTES=1"});
  REQUIRE(request.warnings.size() == 1);
  CHECK(mentions(request.warnings[0], "did you mean SYMCC_SHARED_STATE_LOCK_KINDS?"));
}

TEST_CASE("guard passes on flags that give the daemon the same settings") {
  const Request guard = request_of(
      "guard /dir --jitter .25 --metrics /file --stop-signal sigusr1 --epoch " + kEpoch + " -- app",
      {"SYMCC_SHARED_STATE_LOCK_KINDS=ofd flock", "SYMCC_SHUTDOWN_GRACE_SEC=2 m"});
  CHECK(guard.guard.stop_signal == SIGUSR1);
  Words words = guard.guard.daemon_flags;
  words.insert(words.end(), {"/dir", "--metrics=/file"});
  CHECK(wire::encode(read_request(words, {}).settings) == wire::encode(guard.settings));
  CHECK(without_settings({"SYMCC_METRICS_FILE=/file", "SYMCC_STANDALONE_X=1", "PATH=/bin"}) ==
        Words{"PATH=/bin"});
}

TEST_CASE("a launcher's words are split as a shell would, with nothing expanded") {
  CHECK(shell_words(R"( srun  -x "a b" 'c"d' e\ f $HOME '')") ==
        Words{"srun", "-x", "a b", "c\"d", "e f", "$HOME", ""});
}

TEST_CASE("each command's help has its own settings and no others") {
  for (const Verb verb : kAllVerbs) {
    const std::string help = help_text(verb);
    for (const SettingGroup& group : settings_table()) {
      for (const Setting& setting : group.settings) {
        INFO(name(verb) << " " << setting.flag << " " << setting.variable);
        const std::string entry =
            "\n  " + (setting.flag.empty() ? std::string(setting.variable) : setting.synopsis());
        CHECK(mentions(help, entry) == group.serves(verb));
        CHECK(mentions(help_text(std::nullopt), setting.variable));
      }
    }
  }
}

}  // namespace
}  // namespace mpid
