#include "proof/observation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <string_view>
#include <utility>

#include "base/text.hpp"

namespace mpid {
namespace {

bool valid_name(std::string_view name) {
  return !name.empty() && count_characters(name) <= kMaxNameCharacters &&
         name.find('\0') == std::string_view::npos;
}

bool bounded(const Capability& capability) {
  const Mount& mount = capability.mount;
  const auto short_detail = [](const CheckResult& result) {
    return count_characters(result.detail) <= kMaxErrorCharacters;
  };
  return std::max({count_characters(mount.type), count_characters(mount.source),
                   count_characters(mount.options), count_characters(mount.point),
                   count_characters(capability.path_from_scratch)}) <= kMaxMountCharacters &&
         capability.checks.size() <= kProbeChecks &&
         std::all_of(capability.checks.begin(), capability.checks.end(), short_detail);
}

void add_error(Observation& seen, Error error, std::string_view source) {
  if (error.detail.empty()) error.detail = fmt::format("{} failed and gave no reason", source);
  if (seen.error) {
    seen.error->detail += "; " + error.detail;
  } else {
    seen.error = std::move(error);
  }
  seen.error->detail = one_line(seen.error->detail);
}

/// `step` returns its error, or throws it.
template <typename Step>
void attempt(Observation& seen, std::string_view source, Step step) {
  try {
    if (std::optional<Error> error = step()) add_error(seen, std::move(*error), source);
  } catch (const StopRequested&) {
    seen.stop_requested = true;
  } catch (const std::exception& thrown) {
    add_error(seen, local_error(thrown.what()), source);
  } catch (...) {
    add_error(seen, local_error(""), source);
  }
}

}  // namespace

ProbeReport judge_probe(const Mount& mount, const std::vector<Result<Done>>& checks,
                        bool relies_on_durability) {
  ensure(checks.size() == kProbeChecks, "a probe reports every check");
  ProbeReport report{Capability{mount}};
  for (const Result<Done>& result : checks) {
    const auto check = static_cast<ProbeCheck>(report.capability->checks.size());
    Error error = result ? Error{} : result.error();
    report.capability->checks.push_back(
        {check, !!result, error.lock_kind, error.error_number, one_line(error.detail)});
    // A campaign makes no hard link.
    const bool fatal = (relies_on_durability && check != ProbeCheck::kHardLink) ||
                       check >= ProbeCheck::kAdvisoryLockExclusion || error.error_number == ENOSPC ||
                       error.error_number == EDQUOT;
    error.detail = fmt::format("{}: {}", name(check), error.detail);
    if (!result && fatal && !report.error) report.error = error;
  }
  return report;
}

bool Observation::valid() const {
  if (capability && !bounded(*capability)) return false;
  if (error && (error->detail.empty() || error->detail != one_line(error->detail) || !error->host.empty()))
    return false;
  if (count_characters(boot_id) > kMaxNameCharacters) return false;
  return valid_name(name) || (name.empty() && (error || stop_requested));
}

Observation observe(const std::optional<Capability>& existing, const FileSystemProbe& probe,
                    const ProcessorProvider& processor, const std::optional<Error>& earlier) noexcept {
  Observation seen{.capability = existing};
  if (earlier) add_error(seen, *earlier, "an earlier step");
  if (probe && !existing) {
    attempt(seen, "the file-system probe", [&] {
      ProbeReport report = probe();
      seen.capability = std::move(report.capability);
      return report.error;
    });
  }
  attempt(seen, "the processor probe", [&]() -> std::optional<Error> {
    const Identity identity = processor();
    if (valid_name(identity.name)) seen.name = identity.name;
    seen.boot_id = one_line(identity.boot_id, kMaxNameCharacters);
    if (!identity.error.empty()) return local_error(identity.error);
    if (!seen.name.empty()) return std::nullopt;
    return local_error(fmt::format("the processor name must be 1 to {} characters without NUL, and is \"{}\"",
                                   kMaxNameCharacters, one_line(identity.name, 64)));
  });
  return seen;
}

Identity identify(const ProcessorProvider& processor) noexcept {
  const Observation seen = observe(std::nullopt, nullptr, processor, std::nullopt);
  return {seen.name, seen.boot_id, seen.error ? seen.error->detail : ""};
}

}  // namespace mpid
