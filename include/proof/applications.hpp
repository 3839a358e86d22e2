// What each application that --for names relies on. docs/applications.md is written from this table.
#pragma once

#include "base/guarantee.hpp"

namespace mpid {

enum class Application : std::uint8_t {
  kSqlite,
  kSqliteWal,
  kHdf5,
  kFilelock,
  kLockFile,
  kGit,
  kAppendLog,
  kMpiIo,
};
constexpr Application last_of(Application /*unused*/) { return Application::kMpiIo; }

struct ApplicationEntry {
  Application application;
  std::string_view name;
  std::string_view use;
  std::optional<LockKind> lock;
  std::vector<Guarantee> guarantees;
  std::string_view reason;  ///< With the place in the application's source or manual that shows it.
};

/// In the order of Application.
const std::vector<ApplicationEntry>& application_table();
std::vector<Application> all_applications();
std::string_view name(Application application);

/// All that must hold for it to be safe: that hosts share the folder, its kind of lock, and its guarantees.
std::vector<Claim> claims_of(Application application);

}  // namespace mpid
