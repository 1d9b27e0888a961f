// libbrook_mpi.so: the only code that includes or links MPI.

#include <mpi.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "distribute/transport.h"

namespace brook::distribute {
namespace {

void check(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw std::runtime_error(std::string(text, length));
}

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int is_initialized = 0;
    int level = 0;
    MPI_Initialized(&is_initialized);
    owns_mpi_ = is_initialized == 0;
    check(owns_mpi_ ? MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level)
                    : MPI_Query_thread(&level));
    if (level < MPI_THREAD_SERIALIZED) {
      throw std::runtime_error("MPI must be initialized with MPI_THREAD_SERIALIZED or more");
    }
    check(MPI_Comm_dup(MPI_COMM_WORLD, &ranks_));  // Apart from the program's own messages.
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(ranks_, &rank_);
    MPI_Comm_size(ranks_, &size_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void send(int peer, const void* data, int bytes) override {
    check(MPI_Isend(data, bytes, MPI_BYTE, peer, 0, ranks_, add_request(peer)));
  }
  void receive(int peer, void* data, int bytes) override {
    check(MPI_Irecv(data, bytes, MPI_BYTE, peer, 0, ranks_, add_request(peer)));
  }

  int poll() override {
    if (requests_.empty()) return 0;
    const int count = static_cast<int>(requests_.size());
    int num_finished = 0;
    finished_.resize(count);
    check(MPI_Testsome(count, requests_.data(), &num_finished, finished_.data(),
                       MPI_STATUSES_IGNORE));
    const auto left = count - std::ranges::count(requests_, MPI_REQUEST_NULL);
    if (left == 0) {
      requests_.clear();
      peers_.clear();
    }
    return static_cast<int>(left);
  }

  int awaited() const override {
    for (size_t i = 0; i < requests_.size(); ++i) {
      if (requests_[i] != MPI_REQUEST_NULL) return peers_[i];
    }
    return rank_;
  }

  bool is_open() const override {
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    return is_finalized == 0;
  }
  void close() override {
    MPI_Comm_free(&ranks_);
    if (owns_mpi_) MPI_Finalize();
  }

 private:
  MPI_Request* add_request(int peer) {
    peers_.push_back(peer);
    return &requests_.emplace_back(MPI_REQUEST_NULL);
  }

  bool owns_mpi_ = false;
  MPI_Comm ranks_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  std::vector<MPI_Request> requests_;
  std::vector<int> peers_;
  std::vector<int> finished_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Transport* brook_mpi_connect_1() {
  static auto* const transport = new MpiTransport();  // Used until the process ends.
  return transport;
}

}  // namespace brook::distribute
