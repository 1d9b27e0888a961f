#include "distribute/launch.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>

#include "core/errors.h"

namespace brook::distribute {
namespace {

int launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* text = std::getenv(name)) return std::atoi(text);
  }
  return 1;
}

// Where the user says, or else beside the file that holds this code, or else on the loader's path.
std::string library_path() {
  if (const char* path = std::getenv("BROOK_MPI_LIBRARY")) return path;
  const char* const name = "libbrook_mpi.so";
  Dl_info info;
  if (dladdr(reinterpret_cast<void*>(&connect_to_job), &info) == 0) return name;
  const std::string own = info.dli_fname;
  const std::string beside = own.substr(0, own.rfind('/') + 1) + name;
  return access(beside.c_str(), R_OK) == 0 ? beside : name;
}

}  // namespace

Transport* connect_to_job() {
  const int ranks = launched_ranks();
  if (ranks <= 1) return nullptr;
  // Global, since MPI's own plug-ins look for its symbols.
  void* const library = dlopen(library_path().c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const connect = library != nullptr ? dlsym(library, kConnectSymbol) : nullptr;
  if (connect == nullptr) {
    const char* const reason = dlerror();
    throw failed_precondition(
        "this process is one of {} ranks, but has no MPI support ({}); build Tensorbrook where MPI "
        "is installed, or set BROOK_MPI_LIBRARY to the path of libbrook_mpi.so",
        ranks, reason);
  }
  Transport* transport = nullptr;
  try {
    transport = reinterpret_cast<Transport* (*)()>(connect)();
  } catch (const std::runtime_error& error) {
    throw failed_precondition("MPI could not start: {}", error.what());
  }
  if (transport->size() != ranks) {
    throw failed_precondition(
        "the launcher started {} ranks, but MPI sees {}; use the launcher of the MPI that "
        "libbrook_mpi.so was built with, or `srun --mpi=pmix`",
        ranks, transport->size());
  }
  return transport;
}

Placement Placement::of_this_process() {
  char host[256] = {};
  gethostname(host, sizeof host - 1);
  Placement placement = {.host = std::hash<std::string_view>()(host)};
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    for (size_t i = 0; i < placement.cores.size(); ++i) placement.cores[i] = CPU_ISSET(i, &allowed);
    return placement;
  }
#endif
  for (size_t i = 0; i < placement.cores.size(); ++i) {
    placement.cores[i] = i < std::thread::hardware_concurrency();
  }
  return placement;
}

int fair_threads(std::span<const Placement> ranks, int rank) {
  const Placement& own = ranks[rank];
  double share = 1e-6;  // Thirds must add up to a whole.
  for (size_t core = 0; core < own.cores.size(); ++core) {
    if (!own.cores[core]) continue;
    const auto is_rival = [&](const Placement& p) { return p.host == own.host && p.cores[core]; };
    share += 1 / static_cast<double>(std::ranges::count_if(ranks, is_rival));
  }
  return std::max(1, static_cast<int>(share));
}

}  // namespace brook::distribute
