// The input is a packed checkpoint.

#include <snappy.h>

#include "brook/checkpoint.h"
#include "brook/files.h"
#include "fuzz/packed_checkpoint.h"
#include "fuzz/target.h"
#include "fuzz/wire.h"
#include "graph/apply.h"
#include "io/checkpoint/reader.h"
#include "io/checkpoint/writer.h"
#include "io/raw_elements.h"

namespace brook::testing {
namespace {

Module layer() {
  const Module module;
  module.add("kernel", Variable(ones({2, 3})));
  module.add("steps", Variable(int64_t{7}));
  return module;
}

// The first block of a table that has just one, which the footer's first number says the end of.
std::string only_block(std::string_view table) {
  std::string_view footer = table.substr(table.size() - 48);
  uint64_t end = 0;
  io::take_varint(footer, end);
  return std::string(table.substr(0, end - 5));
}

Seeds seeds() {
  const TempFolder folder;
  io::CheckpointWriter writer(folder / "named");
  writer.add("flags", value_of(tensor({true, false})));
  writer.add("twin", value_of(tensor({1.f, 2.f})));
  writer.add("twin2", value_of(tensor({1.f, 2.f})));
  writer.add("words", value_of(tensor<std::string>({"one", "", "three"})));
  writer.add("cut", value_of(ones({1, 3})), io::Slice::parse("4 3 0,1:-"));
  writer.add("cut", value_of(ones({3, 3})), io::Slice::parse("4 3 1,3:0,3"));
  writer.commit();
  const Module root;
  root.add("late", layer());
  root.add("same", root.add("first", layer()));
  save_variables(folder / "objects", root);

  const std::string named = pack_checkpoint(folder / "named");
  unpack_checkpoint(named, folder, "named");  // Which puts the tensors in another order.
  const std::string index = io::read_file(folder / "named.index");
  const std::string block = only_block(index);
  std::string compressed;
  snappy::Compress(block.data(), block.size(), &compressed);
  const std::string state = "model_checkpoint_path: 'old/ckpt'\nall_model_checkpoint_paths: 'a'\n";
  return {named, pack_checkpoint(folder / "objects"),
          named + join_fields({{kPackedBlock, block + '\0'}}),
          named + join_fields({{kPackedBlock, compressed + '\1'}}),
          named + join_fields({{kPackedIndex, index}, {kPackedState, state}})};
}

void restore_objects(const std::string& prefix) {
  const Module root;
  root.add("first", layer());
  const RestoreStatus status = restore_variables(prefix, root);
  root.add("late", layer());
  status.assert_consumed();
}

void read_by_name(const std::string& prefix) {
  const io::CheckpointReader reader(prefix);
  const std::vector<std::string> names = reader.names();
  const std::vector<size_t> twins = reader.find_twins(names);
  for (size_t i = 0; i < names.size(); ++i) {
    if (twins[i] != i)
      attempt([&] { reader.read_sharing(names[i], reader.read(names[twins[i]])); });
  }
  reader.read("cut", io::Slice::parse("4 3 0,2:1,2"));
}

void run(std::string_view input) {
  const TempFolder folder;
  unpack_checkpoint(input, folder, "ckpt");
  const std::string prefix = folder / "ckpt";
  if (const std::string_view state = last_value(split_fields(input), kPackedState);
      !state.empty()) {
    folder.write("checkpoint", state);
    attempt([&] { latest_checkpoint(folder.path()); });
  }
  attempt([&] { restore_objects(prefix); });
  attempt([&] { read_by_name(prefix); });
  load_checkpoint(prefix);
}

}  // namespace

constinit const FuzzTarget kCheckpointTarget = {"checkpoint", FuzzTarget::Format::kMessage, seeds,
                                                run};

}  // namespace brook::testing
