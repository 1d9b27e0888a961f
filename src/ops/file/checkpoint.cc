#include "io/checkpoint/reader.h"
#include "io/checkpoint/writer.h"
#include "ops/file/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// SaveV2 and RestoreV2 both start with a prefix, the tensors' names and their slices.
constexpr int kFirstTensor = 3;
// The threads share the pieces of a tensor this large, and otherwise take whole tensors.
constexpr int64_t kLargeTensorBytes = 512 << 10;

const std::string& checked_prefix(KernelContext& c, const std::string& prefix, bool writing) {
  c.run().check_file_access(io::parent_folder(prefix), writing);
  return prefix;
}

io::CheckpointReader open_checkpoint(KernelContext& c, const std::string& prefix) {
  return io::CheckpointReader(
      checked_prefix(c, prefix, /*writing=*/false),
      [&](const std::string& link) { c.run().check_file_access(link, /*writing=*/false); });
}

std::span<const std::string> one_for_each(const Value& x, int count, std::string_view name) {
  if (x.rank() > 1 || x.size() != count) {
    throw invalid_argument("{} must have one entry for each of the {} tensors, got shape {}", name,
                           count, x.shape());
  }
  return x.elements<std::string>();
}

void restore_shape(ShapeContext& c) {
  const std::optional<Value> slices = c.constant(2);
  if (!slices) return;
  int output = 0;
  for (const std::string& slice : one_for_each(*slices, c.num_outputs(), "shape_and_slices")) {
    if (!slice.empty()) c.set_output(output, io::Slice::parse(slice).shape());
    ++output;
  }
}

void restore_kernel(KernelContext& c) {
  const int count = c.num_outputs();
  const auto names = one_for_each(c.input(1), count, "tensor_names");
  const auto slices = one_for_each(c.input(2), count, "shape_and_slices");
  const std::string& prefix = scalar_string(c.input(0), "prefix");
  const io::CheckpointReader reader = open_checkpoint(c, prefix);
  for (int i = 0; i < count; ++i) {
    const DType saved = reader.entry(names[i]).dtype;
    if (saved != c.output_dtype(i)) {
      throw invalid_argument("'{}' is {} in the checkpoint '{}', not {}", names[i], saved, prefix,
                             c.output_dtype(i));
    }
  }
  std::vector<Value> values(count);
  // Equal tensors share their memory until one of them is written.
  const std::vector<size_t> twins = reader.find_twins(names);
  for (const bool reads_twins : {false, true}) {
    const auto read = [&](int64_t i, bool reads_large) {
      if (std::cmp_not_equal(twins[i], i) != reads_twins ||
          (reader.entry(names[i]).size >= kLargeTensorBytes) != reads_large ||
          !c.is_output_used(static_cast<int>(i))) {
        return;
      }
      c.run().check_cancelled();
      values[i] = slices[i].empty() ? reader.read_sharing(names[i], values[twins[i]])
                                    : reader.read(names[i], io::Slice::parse(slices[i]));
    };
    for (int i = 0; i < count; ++i) read(i, /*reads_large=*/true);
    parallel_tasks(count, [&](int64_t i, int /*thread*/) { read(i, /*reads_large=*/false); });
  }
  for (int i = 0; i < count; ++i) {
    if (values[i].defined()) c.set_output(i, std::move(values[i]));
  }
}

void save_kernel(KernelContext& c) {
  const int count = c.num_inputs() - kFirstTensor;
  const auto names = one_for_each(c.input(1), count, "tensor_names");
  const auto slices = one_for_each(c.input(2), count, "shape_and_slices");
  const std::string& prefix = scalar_string(c.input(0), "prefix");
  io::CheckpointWriter writer(checked_prefix(c, prefix, /*writing=*/true));
  for (int i = 0; i < count; ++i) {
    c.run().check_cancelled();
    const Value& value = c.input(kFirstTensor + i);
    writer.add(names[i], value,
               slices[i].empty() ? io::Slice(value.shape()) : io::Slice::parse(slices[i]));
  }
  writer.commit();
}

void merge_kernel(KernelContext& c) {
  require_rank(c.input(0), 1, "checkpoint_prefixes");
  const std::string& prefix = scalar_string(c.input(1), "destination_prefix");
  const bool may_be_missing = c.attrs()["allow_missing_files"].as_bool();
  std::vector<std::string> sources;
  for (const std::string& source : c.input(0).elements<std::string>()) {
    checked_prefix(c, source, /*writing=*/true);
    if (may_be_missing && !io::is_file(io::index_path(source))) continue;
    sources.push_back(open_checkpoint(c, source).prefix());
  }
  if (sources.empty()) throw invalid_argument("there is no checkpoint to merge into '{}'", prefix);
  io::merge_checkpoints(sources, checked_prefix(c, prefix, /*writing=*/true));
  if (!c.attrs()["delete_old_dirs"].as_bool()) return;
  for (const std::string& source : sources) io::try_remove_folder(io::parent_folder(source));
}

std::string five_digits(const Value& x, std::string_view name) {
  std::string text = format("{}", scalar_int(x, name));
  return text.insert(text[0] == '-' ? 1 : 0, 5 - std::min<size_t>(text.size(), 5), '0');
}

void sharded_filename_kernel(KernelContext& c) {
  c.set_output(0, Value::scalar(format("{}-{}-of-{}", scalar_string(c.input(0), "basename"),
                                       five_digits(c.input(1), "shard"),
                                       five_digits(c.input(2), "num_shards"))));
}

void sharded_filespec_kernel(KernelContext& c) {
  c.set_output(0,
               Value::scalar(format("{}-{}-of-{}", scalar_string(c.input(0), "basename"),
                                    std::string(5, '?'), five_digits(c.input(1), "num_shards"))));
}

OpBuilder add_tensors_op(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("prefix: string")
      .input("tensor_names: string")
      .input("shape_and_slices: string")
      .attr("dtypes: list(type) >= 1")
      .stateful()
      .not_differentiable();
}

}  // namespace

void register_checkpoint_ops(OpRegistry& registry) {
  add_tensors_op(registry, "RestoreV2")
      .output("tensors: dtypes")
      .shape(restore_shape)
      .kernel(restore_kernel);
  add_tensors_op(registry, "SaveV2")
      .input("tensors: dtypes")
      .shape(unknown_shape)
      .kernel(save_kernel);
  registry.add("MergeV2Checkpoints")
      .input("checkpoint_prefixes: string")
      .input("destination_prefix: string")
      .attr("delete_old_dirs: bool = true")
      .attr("allow_missing_files: bool = false")
      .stateful()
      .shape(unknown_shape)
      .kernel(merge_kernel)
      .not_differentiable();
  registry.add("ShardedFilename")
      .input("basename: string")
      .input("shard: int32")
      .input("num_shards: int32")
      .output("filename: string")
      .shape(scalar_shape)
      .kernel(sharded_filename_kernel)
      .not_differentiable();
  registry.add("ShardedFilespec")
      .input("basename: string")
      .input("num_shards: int32")
      .output("filename: string")
      .shape(scalar_shape)
      .kernel(sharded_filespec_kernel)
      .not_differentiable();
}

}  // namespace brook::ops
