// The tables of guarantees and of applications, which `check` and `audit` print.
#pragma once

#include "proof/assessment.hpp"

namespace mpid {

/// One row for each guarantee that has been assessed, and a column for each kind of lock.
std::string guarantee_table(const std::vector<Assessment>& assessments, const std::vector<LockKind>& locks,
                            bool colour);

std::string safety_table(const std::vector<Application>& applications,
                         const std::vector<Assessment>& assessments, bool colour);

/// What `check` prints after its table of locks: the guarantees that it has tested, and those that it has
/// not.
std::string check_guarantees(const std::vector<Assessment>& assessments, const std::vector<LockKind>& locks,
                             const std::vector<Application>& applications, bool colour);

}  // namespace mpid
