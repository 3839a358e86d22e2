#include "guard/launch.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "guard/hydra.hpp"
#include "guard/mapped_files.hpp"
#include "unit/catch.hpp"

namespace mpid::guard {
namespace {

const Environment kPlainJob{"SLURM_JOB_ID=7", "SLURM_JOB_NODELIST=n[1-2]"};
const Environment kThreeGroups{"SLURM_JOB_ID=7",
                               "SLURM_JOB_NODELIST=n[1-2]",
                               "SLURM_HET_SIZE=3",
                               "SLURM_JOB_ID_HET_GROUP_0=7",
                               "SLURM_JOB_NODELIST_HET_GROUP_0=n[1-2]",
                               "SLURM_JOB_NODELIST_HET_GROUP_1=n2",
                               "SLURM_JOB_NODELIST_HET_GROUP_2=n[2-4]"};

/// The first of two entries with one name counts.
Environment with(const Environment& environment, const std::string& entry) {
  Environment changed{entry};
  changed.insert(changed.end(), environment.begin(), environment.end());
  return changed;
}

/// In the place of a host file's path: its lines, joined by commas.
std::string listed(std::string lines) {
  std::ranges::replace(lines, '\n', ',');
  return lines.substr(0, lines.size() - 1);
}

Site site_on(const std::string& host, const Environment& environment, const std::string& version = "") {
  return {"/bin/self", host, environment, [] { return false; }, [version] { return version; }, listed};
}

const GuardSettings kOnMpich{.mpi = {.mpiexec = "/mpich/mpiexec"}};
const GuardSettings kOnOpenMpi{.mpi = {MpiLibrary::Family::kOpenMpi, "Open MPI v4", "/ompi/mpiexec"}};

Launch launch_at(const Site& site, const GuardSettings& guard = kOnMpich) {
  return plan_daemon({}, guard, site)->launch;
}

std::string word_after(const Words& words, const std::string& flag) {
  const auto found = std::ranges::find(words, flag);
  return found == words.end() ? "" : *std::next(found);
}

std::string hosts_at(const Site& site) { return word_after(launch_at(site).arguments, "-f"); }

/// What runs when Hydra calls its srun, one line for each command, without the shell's script.
Words proxies_at(const Site& site) {
  const Launch launch = launch_at(site);
  Words call{"--nodelist", "hosts", "-N", "9", "-n", "9", "--input", "none"};
  std::istringstream extra{std::string(value_of(launch.environment, "HYDRA_LAUNCHER_EXTRA_ARGS"))};
  for (std::string word; extra >> word;) call.push_back(word);
  call.emplace_back("proxy");
  Words lines;
  for (Words words : proxy_commands(call, launch.environment)) {
    if (const auto shell = std::ranges::find(words, "/bin/sh"); shell != words.end())
      words.erase(shell, shell + 4);
    std::erase_if(words,
                  [](const std::string& word) { return word.ends_with("=none") || word == "--mem=0"; });
    lines.push_back(fmt::to_string(fmt::join(words, " ")));
  }
  return lines;
}

TEST_CASE("a node list is expanded as Slurm writes it") {
  CHECK(expand_host_list("n[08-10,7],big_1.site") == Words{"n08", "n09", "n10", "n7", "big_1.site"});
  CHECK(expand_host_list("r[1-2]n[9-10]-ib") == Words{"r1n9-ib", "r1n10-ib", "r2n9-ib", "r2n10-ib"});
}

TEST_CASE("a node list that is malformed, endless or more than names is refused") {
  const std::string list = GENERATE("", "a,,b", "n[", "n[]", "n[2-1]", "n[a]", "n1]", "n[0-4294967295]",
                                    "a[0-9999]b[0-9999]", "a;b", "$(a)", "a b", "a:2", "-oa");
  CHECK_FALSE(expand_host_list(list));
  if (!list.empty())
    CHECK_FALSE(plan_daemon({}, kOnMpich, site_on("a", with(kPlainJob, "SLURM_JOB_NODELIST=" + list))));
}

TEST_CASE("each host gets one proxy, from one srun for each group") {
  CHECK(hosts_at(site_on("login", kThreeGroups)) == "login,n1,n2,n3,n4");
  CHECK(proxies_at(site_on("login", kThreeGroups)) ==
        Words{"env SLURM_NODEID=0 proxy", "srun --nodelist=n1,n2 --nodes=2 --ntasks=2 --het-group=0 1 proxy",
              "srun --nodelist=n3,n4 --nodes=2 --ntasks=2 --het-group=2 3 proxy"});
  CHECK(proxies_at(site_on("n1", with(kPlainJob, "SLURM_JOB_NODELIST=n[1-8192]"))).size() == 1);
}

TEST_CASE("groups that came from the submitting job do not count") {
  CHECK(hosts_at(site_on("n1", with(kThreeGroups, "SLURM_JOB_ID=12"))) == "n1,n2");
}

TEST_CASE("guard's host is not added under a second name") {
  CHECK(hosts_at(site_on("N2.site.example", kPlainJob)) == "n1,n2");
  CHECK(hosts_at(site_on("n1", with(kPlainJob, "SLURM_JOB_NODELIST=n1.site"))) == "n1.site");
  CHECK(hosts_at(site_on("blade7", with(kPlainJob, "SLURMD_NODENAME=n1"))) == "n1,n2");
  CHECK(hosts_at(site_on("n10", kPlainJob)) == "n10,n1,n2");
  CHECK(hosts_at(site_on("n1.a", with(kPlainJob, "SLURM_JOB_NODELIST=n1.b"))) == "n1.a,n1.b");
}

TEST_CASE("guard's host is left out only if it is outside the job and lacks DIR") {
  Site site = site_on("login", kPlainJob);
  site.lacks_directory = [] { return true; };
  CHECK(hosts_at(site) == "n1,n2");
  site.host = "n1";
  site.lacks_directory = nullptr;
  CHECK(hosts_at(site) == "n1,n2");
}

TEST_CASE("the user's choice of hosts, and the site's way to reach them, stand") {
  CHECK(launch_at(site_on("login", kThreeGroups), {.launcher = {"mine"}}).arguments.at(1) == "/bin/self");
  CHECK(hosts_at(site_on("login", with(kPlainJob, "HYDRA_HOST_FILE=hosts"))).empty());
  const Words by_ssh = launch_at(site_on("login", with(kPlainJob, "HYDRA_LAUNCHER=ssh"))).arguments;
  CHECK(word_after(by_ssh, "-f") == "login,n1,n2");
  CHECK(word_after(by_ssh, "-launcher").empty());
  const Environment wrapped =
      with(with(kPlainJob, "HYDRA_LAUNCHER_EXEC=wrapper"), "HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher");
  CHECK(proxies_at(site_on("n1", wrapped)) ==
        Words{"wrapper --nodelist=n1,n2 --nodes=2 --ntasks=2 --external-launcher 0 proxy"});
}

TEST_CASE("the default launcher is that of the MPI library, and a build without one asks for --launcher") {
  const Site site = site_on("n1", with(kPlainJob, "SLURM_CPUS_PER_TASK=8"));
  CHECK(launch_at(site).arguments.front() == "/mpich/mpiexec");
  const Launch open_mpi = launch_at(site, kOnOpenMpi);
  CHECK(open_mpi.arguments.front() == "/ompi/mpiexec");
  CHECK(word_after(open_mpi.arguments, "--map-by") == "ppr:1:node");
  CHECK(word_after(launch_at(site_on("login", kPlainJob), kOnOpenMpi).arguments, "--hostfile") ==
        "login,n1,n2");
  CHECK(word_after(open_mpi.arguments, "plm_slurm_args") == "--nodelist=n2 ");
  CHECK(value_of(open_mpi.environment, "SLURM_CPUS_PER_TASK").empty());
  CHECK(plan_daemon({}, {}, site).error().detail.find("--launcher") != std::string::npos);
}

TEST_CASE("a job of which Open MPI would cover only a part is refused") {
  CHECK(
      plan_daemon({}, kOnOpenMpi, site_on("n1", kThreeGroups)).error().detail.ends_with("--het-group=0-2'"));
}

TEST_CASE("a user's command line never starts proxies") {
  CHECK(proxy_commands({"guard", "--", "echo", "--proxies-on-nodes", "--", "x"}, kPlainJob).empty());
  CHECK(proxy_commands({"--nodelist", "n1", "--", "x"}, kPlainJob).empty());
}

TEST_CASE("only a Slurm in which both steps must ask to overlap is refused, and only until they do") {
  for (const char* version : {"slurm 20.11.9\n", "slurm-wlm 21.08.5\n"}) {
    CHECK_FALSE(plan_daemon({}, kOnMpich, site_on("n1", kPlainJob, version)));
    CHECK(plan_daemon({}, kOnMpich, site_on("n1", with(kPlainJob, "SLURM_OVERLAP=1"), version)));
    CHECK(plan_daemon({}, {.launcher = {"mine"}}, site_on("n1", kPlainJob, version))->warnings.size() == 1);
  }
  for (const char* version : {"slurm 20.02.7\n", "slurm 22.05.8\n", "slurm 24.11.1\n", ""})
    CHECK(plan_daemon({}, kOnMpich, site_on("n1", kPlainJob, version)));
}

TEST_CASE("mapped files are found by the device of a mount that is not local") {
  const char* const mounts =
      "1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
      "2 1 0:42 / /home rw shared:2 master:3 - nfs4 server:/home rw\n";
  const char* const maps =
      "10-20 r-xp 00000000 08:01 11     /usr/bin/symcc-mpid\n"
      "20-30 rw-p 00000000 00:00 0 \n"
      "30-40 r-xp 00001000 00:2a 12     /home/my libs/libmpi.so\n";
  CHECK(remote_mapped_files(maps, mounts) ==
        std::map<std::string, std::string>{{"0:42", "/home/my libs/libmpi.so"}});
}

}  // namespace
}  // namespace mpid::guard
