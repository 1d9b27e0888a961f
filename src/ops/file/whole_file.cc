#include "io/files.h"
#include "ops/file/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

void read_file_kernel(KernelContext& c) {
  const std::string& path = scalar_string(c.input(0), "filename");
  c.run().check_file_access(path, /*writing=*/false);
  std::string contents = io::read_file(path);
  *c.allocate_output(0, {}).mutable_data<std::string>() = std::move(contents);
}

void write_file_kernel(KernelContext& c) {
  const std::string& path = scalar_string(c.input(0), "filename");
  c.run().check_file_access(path, /*writing=*/true);
  io::write_file(path, scalar_string(c.input(1), "contents"));
}

}  // namespace

void register_whole_file_ops(OpRegistry& registry) {
  // Stateful here though not in TensorFlow: folding it would miss a change to the file.
  registry.add("ReadFile")
      .input("filename: string")
      .output("contents: string")
      .stateful()
      .shape(scalar_shape)
      .kernel(read_file_kernel)
      .not_differentiable();
  registry.add("WriteFile")
      .input("filename: string")
      .input("contents: string")
      .stateful()
      .shape(unknown_shape)
      .kernel(write_file_kernel)
      .not_differentiable();
}

}  // namespace brook::ops
