#pragma once

// Joining the job that a launcher started.

#include <bitset>
#include <cstdint>
#include <span>

#include "distribute/transport.h"

namespace brook::distribute {

// Null unless mpirun or srun started this process as one of several. Throws kFailedPrecondition if
// it did, and MPI cannot be used.
Transport* connect_to_job();

// Where a rank may run.
struct Placement {
  uint64_t host = 0;
  std::bitset<1024> cores;

  static Placement of_this_process();
};

// The threads for `rank`, at least one: each core is divided among the ranks that may run on it.
int fair_threads(std::span<const Placement> ranks, int rank);

}  // namespace brook::distribute
