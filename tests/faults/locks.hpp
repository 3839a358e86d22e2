/// Advisory locks as misconfigured, slow or merely unusual file systems grant them.
#pragma once

#include <functional>

#include "plan.hpp"

namespace faults {

/// Makes the real lock or unlock call on a descriptor, which need not be the caller's.
using LockCall = std::function<int(int fd)>;

int lock(const Call& call, const LockCall& apply);
int unlock(const Call& call, const LockCall& apply);

/// Whether a mandatory lock, held through another descriptor, forbids this read or write.
bool io_denied(const Call& call);

/// Every descriptor's life must be reported, since locks end with it.
void opened(int fd);
void closing(int fd);

}  // namespace faults
