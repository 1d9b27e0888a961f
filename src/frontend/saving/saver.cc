// Checkpoints by name.

#include <utility>

#include "brook/checkpoint.h"
#include "core/errors.h"
#include "frontend/saving/stored_variables.h"
#include "io/checkpoint/writer.h"

namespace brook {
namespace {

bool is_part(const Variable& variable) { return variable.options().slice.has_value(); }

io::Slice slice_of(const Variable& part) {
  const auto& [full_name, full_shape, offset] = *part.options().slice;
  const PartialShape& shape = part.shape();
  if (!shape.is_fully_known() || shape.rank() != offset.rank()) {
    throw invalid_argument("the part '{}' of shape {} cannot start at {}", part.name(), shape,
                           offset);
  }
  std::vector<io::Slice::Extent> box;
  for (int axis = 0; axis < offset.rank(); ++axis) box.push_back({offset[axis], shape.dim(axis)});
  return {full_shape, std::move(box)};
}

}  // namespace

Saver::Saver(const CheckpointOptions& options) : options_(options) {}

Saver::Saver(const std::vector<Variable>& variables, const CheckpointOptions& options)
    : options_(options) {
  for (const Variable& variable : variables) {
    add(is_part(variable) ? variable.options().slice->full_name : variable.name(), variable);
  }
}

void Saver::add(const std::string& name, const Variable& variable) {
  for (const auto& [taken, other] : entries_) {
    if (taken != name) continue;
    if (other == variable) return;
    if (is_part(other) && is_part(variable)) continue;
    throw invalid_argument(
        "two variables are called '{}'; add one under another name, or save them by path with a "
        "Checkpoint",
        name);
  }
  entries_.emplace_back(name, variable);
}

void Saver::save(const std::string& prefix, const v1::Session* session) const {
  std::vector<Value> values;
  for (const auto& [name, variable] : entries_) values.push_back(cell_of(variable, session).read());
  io::CheckpointWriter writer(prefix);
  for (size_t i = 0; i < entries_.size(); ++i) {
    const auto& [name, variable] = entries_[i];
    writer.add(name, values[i],
               is_part(variable) ? slice_of(variable) : io::Slice(values[i].shape()));
  }
  writer.commit();
  io::record_checkpoint(prefix, options_.keep);
}

void Saver::restore(const std::string& path, const v1::Session* session) const {
  const io::CheckpointReader reader(checkpoint_prefix(path));
  std::vector<std::pair<VariableCell*, Value>> assignments;
  for (const auto& [name, variable] : entries_) {
    Value value = is_part(variable) ? reader.read(name, slice_of(variable)) : reader.read(name);
    check_fit(variable, name, value.dtype(), value.shape());
    assignments.emplace_back(&cell_of(variable, session), std::move(value));
  }
  for (auto& [cell, value] : assignments) cell->assign(std::move(value));
}

}  // namespace brook
