// The commands that only read and print. They never initialise MPI, and they return their exit code.
#pragma once

#include "cli/request.hpp"

namespace mpid {

int show_status(const Request& request);
int show_schedule(const Request& request);

}  // namespace mpid
