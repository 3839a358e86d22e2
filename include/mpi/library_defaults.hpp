// Settings of MPI libraries and UCX that this program needs. Each applies only where the user has not set it.
#pragma once

#include <vector>

namespace mpid {

/// Keep one alive during MPI_Init, which reads the variables. Afterwards they are gone again, so that a child
/// process gets the user's environment.
class LibraryDefaults {
 public:
  LibraryDefaults();
  ~LibraryDefaults();
  LibraryDefaults(const LibraryDefaults&) = delete;
  LibraryDefaults& operator=(const LibraryDefaults&) = delete;

 private:
  void set(const char* variable, const char* value);

  std::vector<const char*> added_;
};

}  // namespace mpid
