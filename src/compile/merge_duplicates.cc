#include <string_view>
#include <unordered_set>

#include "compile/passes.h"

namespace brook::compile {
namespace {

// Larger constants are weights, which are slow to compare and seldom equal.
constexpr int64_t kMaxConstantBytes = 256;

bool is_mergeable(const Op& op) {
  if (op.kind != Op::Kind::kConstant) return op.is_pure;
  return op.value.defined() && is_trivial(op.value.dtype()) &&
         op.value.byte_size() <= kMaxConstantBytes;
}

struct Key {
  Op* op;
  const Region* region;

  bool operator==(const Key& other) const {
    const Op& a = *op;
    const Op& b = *other.op;
    return region == other.region && a.def == b.def && a.inputs == b.inputs &&
           a.guards == b.guards &&
           (a.kind == Op::Kind::kConstant ? a.value.is_identical_to(b.value) : a.attrs == b.attrs);
  }
};

struct KeyHash {
  size_t operator()(const Key& key) const {
    const Op& op = *key.op;
    size_t hash = std::hash<const void*>()(key.region);
    const auto mix = [&](size_t part) {
      hash = (hash ^ part) * 0x9e3779b97f4a7c15U + (hash >> 29);
    };
    for (const Edges* edges : {&op.inputs, &op.guards}) {
      for (const Edge& edge : *edges) mix(static_cast<size_t>(edge.op->id) * 64 + edge.index);
    }
    if (op.kind == Op::Kind::kConstant) {
      const auto size = static_cast<size_t>(op.value.byte_size());
      mix(std::hash<std::string_view>()({op.value.data<char>(), size}));
      for (const int64_t dim : op.value.shape()) mix(dim);
    } else {
      mix(std::hash<const void*>()(op.def));
      mix(op.attrs.hash());
    }
    return hash;
  }
};

}  // namespace

void merge_duplicates(Unit& unit) {
  std::unordered_set<Key, KeyHash> seen;
  rewrite(unit.root, [&](Op& op, Region& region) {
    if (!is_mergeable(op)) return;
    Op* twin = seen.insert({&op, &region}).first->op;
    if (twin == &op) return;
    Edges outputs;
    for (int i = 0; i < op.num_outputs; ++i) outputs.push_back(twin->output(i));
    op.replace_with(outputs, twin->control());
  });
}

}  // namespace brook::compile
