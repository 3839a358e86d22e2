/// The rules that say which calls of this rank go wrong, and how.
///
/// $FAULT_DIR/plan has one rule a line: an effect, then `field=value` words. Rule N counts while the file
/// N.armed exists, and leaves N.struck once it has changed a call. docs/testing.md lists the effects.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace faults {

/// One intercepted call. Its file is `name` within the folder `fd`, or `fd` itself if there is no name.
struct Call {
  std::string_view what;
  int fd = -1;
  const char* name = nullptr;
  std::string_view kind = {};

  /// Empty for a call that concerns no file.
  [[nodiscard]] std::string path() const;
};

class Rule {
 public:
  Rule(const std::string& line, std::string stem);

  /// Whether the comma-separated `field` has `word`. An absent field has every word.
  [[nodiscard]] bool lists(const char* field, std::string_view word) const;
  [[nodiscard]] std::optional<std::string> text(const char* field) const;
  [[nodiscard]] std::optional<long> number(const char* field) const;
  [[nodiscard]] bool armed() const;

  /// Counts `call` against `skip` and `times` if it matches otherwise.
  [[nodiscard]] bool takes(std::string_view effect, const Call& call);
  void mark_struck() const;

 private:
  std::string effect_;
  std::string stem_;
  std::map<std::string, std::string, std::less<>> fields_;
  std::atomic<long> matched_ = 0;
};

/// The first armed rule of `effect` that takes `call`, or null.
const Rule* find_rule(std::string_view effect, const Call& call);

/// Like `find_rule`, for an effect that always changes the call.
const Rule* strike(std::string_view effect, const Call& call);

/// Applies the effects that any call can suffer. Gives the result, unless the real call is to be made.
std::optional<long> disturb(const Call& call, long success = 0);

/// A path in $FAULT_DIR, where the ranks of a job keep what they must agree on.
std::string shared_path(std::string_view name);

}  // namespace faults
