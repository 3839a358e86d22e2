// An error with the folder and the mounts that it concerns, from which the cures are chosen and worded.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/hints.hpp"

namespace mpid {

bool is_local_file_system(std::string_view type);

/// The advice for one type or option of mount.
struct Remedy {
  std::string_view type;           ///< The start of the mount's type.
  std::string_view cure;           ///< As for `Situation::say`.
  std::string_view option{};       ///< An option that the mount must have.
  std::optional<LockKind> kind{};  ///< Set if only this kind of lock is affected.
};

/// Refers to its arguments, which must outlive it.
class Situation {
 public:
  Situation(const Error& error, const HintContext& context);

  [[nodiscard]] const Error& error() const { return error_; }
  /// The one host to blame for a double grant, or empty.
  [[nodiscard]] const std::string& suspect() const { return suspect_; }
  /// Safe to show.
  [[nodiscard]] std::string folder() const;
  [[nodiscard]] bool has_scratch() const { return !context_.scratch.empty(); }
  [[nodiscard]] bool witness_would_do() const { return context_.witness_would_do; }
  [[nodiscard]] std::string srun_option() const { return context_.mpi.srun_option(); }
  [[nodiscard]] bool has_errno(int number) const;
  /// Whether the error concerns a mount whose type starts so.
  [[nodiscard]] bool is_on(std::string_view type) const;
  [[nodiscard]] bool may_be_on_nfs3() const;
  [[nodiscard]] bool caches_nfs_names() const;

  /// Fills in {folder}, {word} (the folder as a word for the shell), {scratch} (the folder of --scratch) and
  /// {hosts} (those that the error names).
  [[nodiscard]] std::string say(std::string_view cure) const;
  /// Says the first remedy that fits. If it is about an option, {hosts} are all that have the option.
  [[nodiscard]] std::optional<std::string> first_of(std::span<const Remedy> remedies) const;
  /// The hosts on which the folder is on a local disk, folded into ranges.
  [[nodiscard]] std::string hosts_with_local_disk() const;

 private:
  [[nodiscard]] std::string say(std::string_view cure, const std::vector<std::string>& hosts) const;

  const Error& error_;
  const HintContext& context_;
  std::string suspect_;
  std::vector<std::string> hosts_;
  std::vector<const Mount*> mounts_;
};

}  // namespace mpid
