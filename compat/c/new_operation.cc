#include <algorithm>
#include <cctype>

#include "core/print.h"
#include "graph/shape_inference.h"
#include "op_draft.h"

using namespace brook;
using namespace brook::c_api;

struct TF_OperationDescription {
  std::shared_ptr<Graph> graph;
  OpDraft draft;
  NodeSpec spec;
};

namespace {

// Runs a shape rule for a node that is not in the graph yet, since a node cannot be taken out.
class ShapeTrial final : public ShapeContext {
 public:
  ShapeTrial(const BoundOp& op, std::span<const Output> inputs) : op_(op), inputs_(inputs) {
    for (const Output& input : inputs) types_.push_back(static_type(input));
  }

  const Attrs& attrs() const override { return op_.attrs; }
  int num_inputs() const override { return static_cast<int>(inputs_.size()); }
  const TensorType& input_type(int i) const override { return types_[i]; }
  std::optional<Value> constant(int i) const override { return constant_value(inputs_[i]); }
  PartialShape input_as_shape(int i) const override { return constant_as_shape(inputs_[i]); }
  int num_outputs() const override { return arg_types(op_.def.outputs, op_.attrs).size(); }
  void set_output(int /*i*/, const PartialShape& /*shape*/) override {}
  void set_output_contents(int /*i*/, std::vector<TensorType> /*contents*/) override {}

 private:
  const BoundOp& op_;
  std::span<const Output> inputs_;
  std::vector<TensorType> types_;
};

ArgTypes types_of(std::span<const Output> inputs) {
  ArgTypes types;
  for (const Output& input : inputs) types.push_back({input.dtype(), input.is_ref()});
  return types;
}

// A name with ':' or '^' in it would mean something else in a GraphDef.
void check_name(const std::string& name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.'; };
  const auto may_follow = [&](char c) {
    return is_plain(c) || std::string_view("_-/>").find(c) != std::string_view::npos;
  };
  if (name.empty() || !is_plain(name[0]) || !std::ranges::all_of(name, may_follow)) {
    throw invalid_argument(
        "a node's name is a letter, digit or '.', then any of those and \"_-/>\"");
  }
}

Node& finish(Graph& graph, const OpDraft& draft, NodeSpec spec) {
  const std::scoped_lock lock(graph.mutex());
  try {
    check_name(spec.name);
    BoundOp op = draft.bind(types_of(spec.inputs));
    if (op.def.shape_rule != nullptr) {
      ShapeTrial trial(op, spec.inputs);
      op.def.shape_rule(trial);
    }
    spec.op = op.def.name;
    spec.attrs = std::move(op.attrs);
  } catch (Error& error) {
    error.add_node(spec.name, draft.type(), {});
    throw;
  }
  return graph.add(std::move(spec));
}

}  // namespace

TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op_type, const char* name) {
  return guarded(nullptr, [&] {
    const std::scoped_lock lock(graph->graph->mutex());
    return new TF_OperationDescription{
        graph->graph, {op_type, graph->graph->find_function(op_type)}, {.name = name}};
  });
}

TF_Operation* TF_FinishOperation(TF_OperationDescription* description, TF_Status* status) {
  const std::unique_ptr<TF_OperationDescription> owned(description);
  return guarded(
      status, [&] { return to_c(&finish(*owned->graph, owned->draft, std::move(owned->spec))); });
}

void TF_AddInput(TF_OperationDescription* d, TF_Output input) {
  d->draft.attempt(nullptr, [&] {
    d->spec.inputs.push_back(output_in(*d->graph, input));
    d->draft.note_input();
  });
}

void TF_AddInputList(TF_OperationDescription* d, const TF_Output* inputs, int count) {
  d->draft.attempt(nullptr, [&] {
    const std::vector<Output> list = outputs_in(*d->graph, inputs, count);
    d->spec.inputs.insert(d->spec.inputs.end(), list.begin(), list.end());
    d->draft.note_input_list(types_of(list));
  });
}

void TF_AddControlInput(TF_OperationDescription* d, TF_Operation* input) {
  d->draft.attempt(nullptr, [&] {
    Node* node = node_in(*d->graph, input);
    std::vector<Node*>& sources = d->spec.control_inputs;
    if (std::ranges::find(sources, node) == sources.end()) sources.push_back(node);
  });
}

void TF_SetDevice(TF_OperationDescription* d, const char* device) {
  d->draft.attempt(nullptr, [&] { d->spec.device = device; });
}

void TF_ColocateWith(TF_OperationDescription* d, TF_Operation* oper) {
  d->draft.set("_class", [&] {
    const AttrValue* earlier = d->draft.attrs().find("_class");
    std::vector<std::string> groups;
    if (earlier != nullptr) groups = earlier->as_strings();
    const std::string group = "loc:@" + node_in(*d->graph, oper)->name();
    const auto place = std::ranges::lower_bound(groups, group);
    if (place == groups.end() || *place != group) groups.insert(place, group);
    return groups;
  });
}

void TF_SetAttrString(TF_OperationDescription* d, const char* name, const void* value,
                      size_t length) {
  d->draft.set(name, [&] { return std::string(bytes_at(value, length)); });
}

void TF_SetAttrStringList(TF_OperationDescription* d, const char* name, const void* const* values,
                          const size_t* lengths, int count) {
  d->draft.set(name, [&] { return string_list(values, lengths, count); });
}

void TF_SetAttrInt(TF_OperationDescription* d, const char* name, int64_t value) {
  d->draft.set(name, [&] { return value; });
}

void TF_SetAttrIntList(TF_OperationDescription* d, const char* name, const int64_t* values,
                       int count) {
  d->draft.set(name, [&] { return number_list<int64_t>(values, count); });
}

void TF_SetAttrFloat(TF_OperationDescription* d, const char* name, float value) {
  d->draft.set(name, [&] { return double{value}; });
}

void TF_SetAttrFloatList(TF_OperationDescription* d, const char* name, const float* values,
                         int count) {
  d->draft.set(name, [&] { return number_list<float>(values, count); });
}

void TF_SetAttrBool(TF_OperationDescription* d, const char* name, unsigned char value) {
  d->draft.set(name, [&] { return value != 0; });
}

void TF_SetAttrBoolList(TF_OperationDescription* d, const char* name, const unsigned char* values,
                        int count) {
  d->draft.set(name, [&] { return number_list<bool>(values, count); });
}

void TF_SetAttrType(TF_OperationDescription* d, const char* name, TF_DataType value) {
  d->draft.set(name, [&] { return to_dtype(value); });
}

void TF_SetAttrTypeList(TF_OperationDescription* d, const char* name, const TF_DataType* values,
                        int count) {
  d->draft.set(name, [&] { return type_list(values, count); });
}

void TF_SetAttrFuncName(TF_OperationDescription* d, const char* name, const char* function,
                        size_t length) {
  d->draft.set(name, [&] {
    const std::scoped_lock lock(d->graph->mutex());
    const FunctionPtr found = d->graph->find_function({function, length});
    if (found != nullptr) return found;
    throw not_found("the graph has no function '{}'; add it first, with TF_GraphCopyFunction",
                    printable({function, length}));
  });
}

void TF_SetAttrShape(TF_OperationDescription* d, const char* name, const int64_t* dims,
                     int num_dims) {
  d->draft.set(name, [&] { return to_shape(dims, num_dims); });
}

void TF_SetAttrShapeList(TF_OperationDescription* d, const char* name, const int64_t* const* dims,
                         const int* num_dims, int count) {
  d->draft.set(name, [&] { return shape_list(dims, num_dims, count); });
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription* d, const char* name, const void* proto,
                                size_t length, TF_Status* status) {
  d->draft.set(name, [&] { return io::parse_shape_proto(bytes_at(proto, length)); }, status);
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* d, const char* name,
                                    const void* const* protos, const size_t* lengths, int count,
                                    TF_Status* status) {
  const auto make = [&] {
    std::vector<PartialShape> shapes;
    for (const void* proto : items(protos, count)) {
      shapes.push_back(io::parse_shape_proto(bytes_at(proto, *lengths++)));
    }
    return shapes;
  };
  d->draft.set(name, make, status);
}

void TF_SetAttrTensor(TF_OperationDescription* d, const char* name, TF_Tensor* value,
                      TF_Status* status) {
  d->draft.set(name, [&] { return tensor_copy(value); }, status);
}

void TF_SetAttrTensorList(TF_OperationDescription* d, const char* name, TF_Tensor* const* values,
                          int count, TF_Status* status) {
  const auto make = [&] {
    std::vector<Tensor> tensors;
    for (const TF_Tensor* value : items(values, count)) tensors.push_back(tensor_copy(value));
    return tensors;
  };
  d->draft.set(name, make, status);
}

void TF_SetAttrValueProto(TF_OperationDescription* d, const char* name, const void* proto,
                          size_t length, TF_Status* status) {
  const auto make = [&] {
    const std::scoped_lock lock(d->graph->mutex());
    return io::parse_attr_value(bytes_at(proto, length), d->graph->functions());
  };
  d->draft.set(name, make, status);
}
