#pragma once

// All that the library asks of MPI. libbrook_mpi.so implements it and is loaded at run time, so
// neither library links against the other.

namespace brook::distribute {

// Messages between two ranks arrive in the order in which they were sent. One thread calls it at a
// time. Failures throw std::runtime_error.
class Transport {
 public:
  virtual int rank() const = 0;
  virtual int size() const = 0;

  // These start a transfer. The memory is in use until `poll` returns 0.
  virtual void send(int peer, const void* data, int bytes) = 0;
  virtual void receive(int peer, void* data, int bytes) = 0;
  // Moves the transfers on, and returns how many are unfinished.
  virtual int poll() = 0;
  // The peer of an unfinished transfer.
  virtual int awaited() const = 0;

  // False once the program has shut MPI down by itself.
  virtual bool is_open() const = 0;
  // All ranks must call it. A rank that ends without it makes the launcher end the job.
  virtual void close() = 0;

 protected:
  ~Transport() = default;
};

// The name of a function `Transport* ()`. Its number changes whenever the class does.
inline constexpr const char* kConnectSymbol = "brook_mpi_connect_1";

}  // namespace brook::distribute
