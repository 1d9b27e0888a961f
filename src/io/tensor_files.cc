#include "brook/files.h"
#include "graph/apply.h"
#include "io/checkpoint/reader.h"
#include "io/checkpoint/writer.h"
#include "io/npy.h"

namespace brook {

Tensor load_npy(const std::string& path) { return to_tensor(io::read_npy(path)); }

void save_npy(const std::string& path, const Tensor& tensor) {
  io::write_npy(path, value_of(tensor));
}

std::map<std::string, Tensor> load_checkpoint(const std::string& path) {
  const std::string prefix = io::find_checkpoint(path);
  const io::CheckpointReader reader(prefix.empty() ? path : prefix);
  std::map<std::string, Tensor> tensors;
  for (const std::string& name : reader.names()) tensors[name] = to_tensor(reader.read(name));
  return tensors;
}

void save_checkpoint(const std::string& prefix, const std::map<std::string, Tensor>& tensors) {
  io::CheckpointWriter writer(prefix);
  for (const auto& [name, tensor] : tensors) writer.add(name, value_of(tensor));
  writer.commit();
}

}  // namespace brook
