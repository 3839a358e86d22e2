// What it costs to launch any MPI program.
#include <mpi.h>

int main() {
  MPI_Init(nullptr, nullptr);
  MPI_Finalize();
}
