#include "plan.hpp"

#include <fnmatch.h>

#include <array>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <sstream>
#include <thread>

#include "real.hpp"

namespace faults {
namespace {

std::list<Rule> read_plan() {
  std::list<Rule> rules;
  const char* rank = std::getenv("PMI_RANK");
  if (rank == nullptr) rank = std::getenv("OMPI_COMM_WORLD_RANK");
  if (rank == nullptr || std::getenv("FAULT_DIR") == nullptr) return rules;
  // Unlike iostreams, stdio does not come back through the functions that this library replaces.
  std::FILE* plan = std::fopen(shared_path("plan").c_str(), "re");
  if (plan == nullptr) std::abort();
  std::array<char, 2 * PATH_MAX> line{};
  for (int index = 0; std::fgets(line.data(), line.size(), plan) != nullptr; ++index) {
    if (!rules.emplace_back(line.data(), shared_path(std::to_string(index))).lists("ranks", rank)) {
      rules.pop_back();
    }
  }
  std::fclose(plan);
  return rules;
}

void stall(const Rule& rule) {
  using std::chrono::milliseconds;
  if (const auto duration = rule.number("ms")) return std::this_thread::sleep_for(milliseconds(*duration));
  while (rule.armed()) std::this_thread::sleep_for(milliseconds(20));
}

}  // namespace

std::string Call::path() const {
  if (name != nullptr && name[0] == '/') return name;
  const std::string link = fd == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/" + std::to_string(fd);
  std::array<char, PATH_MAX> target{};
  if (::readlink(link.c_str(), target.data(), target.size() - 1) < 0) return {};
  return name == nullptr ? target.data() : std::string(target.data()) + '/' + name;
}

Rule::Rule(const std::string& line, std::string stem) : stem_(std::move(stem)) {
  std::istringstream words(line);
  words >> effect_;
  for (std::string word; words >> word;) {
    const auto equals = word.find('=');
    fields_[word.substr(0, equals)] = word.substr(equals + 1);
  }
}

bool Rule::lists(const char* field, std::string_view word) const {
  const auto list = text(field);
  return !list || (',' + *list + ',').find(',' + std::string(word) + ',') != std::string::npos;
}

std::optional<std::string> Rule::text(const char* field) const {
  const auto found = fields_.find(field);
  return found == fields_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<long> Rule::number(const char* field) const {
  const auto digits = text(field);
  return digits ? std::optional(std::stol(*digits)) : std::nullopt;
}

bool Rule::armed() const { return ::access((stem_ + ".armed").c_str(), F_OK) == 0; }

bool Rule::takes(std::string_view effect, const Call& call) {
  if (effect != effect_ || !lists("calls", call.what) || !lists("kinds", call.kind)) return false;
  const std::string pattern = text("path").value_or("*/.symcc*");
  const bool concerns_a_file = call.fd != -1;
  if (concerns_a_file && ::fnmatch(pattern.c_str(), call.path().c_str(), 0) != 0) return false;
  if (!armed()) return false;
  const long position = matched_++ - number("skip").value_or(0);
  return position >= 0 && position < number("times").value_or(LONG_MAX);
}

void Rule::mark_struck() const {
  const int error = errno;
  real_close(real_open((stem_ + ".struck").c_str(), O_WRONLY | O_CREAT));
  errno = error;
}

const Rule* find_rule(std::string_view effect, const Call& call) {
  // Never destroyed: other threads still make calls while the process exits.
  static auto* const rules = new std::list<Rule>(read_plan());
  const int error = errno;
  const Rule* found = nullptr;
  for (auto rule = rules->begin(); rule != rules->end() && found == nullptr; ++rule) {
    if (rule->takes(effect, call)) found = &*rule;
  }
  errno = error;
  return found;
}

const Rule* strike(std::string_view effect, const Call& call) {
  const Rule* rule = find_rule(effect, call);
  if (rule != nullptr) rule->mark_struck();
  return rule;
}

std::optional<long> disturb(const Call& call, long success) {
  if (const Rule* rule = strike("stall", call)) stall(*rule);
  if (const Rule* rule = strike("fail", call)) {
    return fail_with(static_cast<int>(rule->number("errno").value_or(EIO)));
  }
  if (strike("ignore", call) != nullptr) return success;
  return std::nullopt;
}

std::string shared_path(std::string_view name) {
  const char* folder = std::getenv("FAULT_DIR");
  return std::string(folder == nullptr ? "" : folder).append("/").append(name);
}

}  // namespace faults
