#include "frontend/saving/serving_graph.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "brook/trace.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/functional_ops.h"
#include "graph/names.h"

namespace brook {
namespace {

using Kind = io::StoredObject::Kind;

class Builder {
 public:
  Builder(const ServingPlan& plan, io::ModelContents& model)
      : plan_(plan), model_(model), trace_(model.graph), tensors_(model.objects.size()) {}

  void build() {
    for (int i = 0; i < std::ssize(tensors_); ++i) tensors_[i] = add_object(i);
    for (const io::StoredObject& object : model_.objects) {
      if (object.kind != Kind::kResource) continue;
      call(function_of(object, kInitializeResource), {});
      initializers_.push_back(model_.graph->nodes().back());
    }
    model_.init_op =
        trace_.add({.name = "init", .op = "NoOp", .control_inputs = initializers_}).name();
    for (const auto& [name, object] : plan_.signatures) add_signature(name, model_.objects[object]);
    add_saver();
  }

 private:
  Tensor add(const std::string& name, std::string op, Attrs attrs) {
    NodeSpec spec = {.name = to_node_name(name), .op = std::move(op), .attrs = std::move(attrs)};
    return to_tensor(trace_.add(std::move(spec)).output(0));
  }

  Tensor add_placeholder(const std::string& name, DType dtype, const PartialShape& shape) {
    return add(name, "Placeholder", {{"dtype", dtype}, {"shape", shape}});
  }

  Tensor add_variable(const std::string& name, DType dtype, const PartialShape& shape) {
    const std::string unique = model_.graph->names().unique(to_node_name(name), false);
    return add(unique, "VarHandleOp",
               {{"shared_name", unique}, {"dtype", dtype}, {"shape", shape}});
  }

  // A loader feeds the path only to the init op, so a variable keeps it for the signatures.
  Tensor add_asset(const std::string& name, const std::string& source) {
    const Tensor fed = add_placeholder("asset_path", DType::kString, {});
    const Tensor kept = add_variable("asset", DType::kString, {});
    model_.assets.push_back({name, source, output_of(fed).to_string()});
    initializers_.push_back(
        &trace_.add({.op = "AssignVariableOp", .inputs = {output_of(kept), output_of(fed)}}));
    return op("ReadVariableOp", {kept}, {{"dtype", DType::kString}});
  }

  // What a function that captures the object is given.
  Tensor add_object(int index) {
    io::StoredObject& object = model_.objects[index];
    switch (object.kind) {
      case Kind::kVariable:
        return add_variable(object.name, object.dtype, object.shape);
      case Kind::kAsset:
        return add_asset(object.name, plan_.tensors.at(index).item<std::string>());
      case Kind::kResource:
        return call(function_of(object, kCreateResource), {})[0];
      case Kind::kConstant: {
        const Output constant = trace_.resolve(plan_.tensors.at(index));
        object.name = constant.node->name();
        return to_tensor(constant);
      }
      default:
        return {};
    }
  }

  const io::StoredTrace& function_of(const io::StoredObject& object, std::string_view name) const {
    const auto child = std::ranges::find(object.children, name, &io::ObjectEdge::name);
    return model_.objects[child->object].traces[0];
  }

  Tensors call(const io::StoredTrace& trace, Tensors arguments) const {
    for (const int object : trace.captures) arguments.push_back(tensors_[object]);
    return apply_call(trace.function, arguments);
  }

  void add_signature(const std::string& name, const io::StoredObject& object) {
    const io::StoredTrace& trace = object.traces[0];
    io::SignatureDef& signature = model_.signatures[name];
    Tensors inputs;
    for (const io::StructuredValue& input : trace.arguments.items[1].items) {
      inputs.push_back(
          add_placeholder(format("{}_{}", name, input.text), input.dtype, input.shape));
      signature.inputs[input.text] = {output_of(inputs.back()).to_string(), input.dtype,
                                      input.shape};
    }
    const Tensors outputs = call(trace, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const io::StructuredValue& output = trace.result.items[i];
      signature.outputs[trace.result.keys[i]] = {output_of(outputs[i]).to_string(), output.dtype,
                                                 output.shape};
    }
  }

  void add_saver() {
    std::vector<std::string> keys;
    std::vector<DType> dtypes;
    Tensors handles;
    for (size_t i = 0; i < tensors_.size(); ++i) {
      for (const auto& [attribute, key] : plan_.checkpoint[i].keys) {
        keys.push_back(key);
        dtypes.push_back(model_.objects[i].dtype);
        handles.push_back(tensors_[i]);
      }
    }
    const Tensor prefix = add_placeholder("saver_filename", DType::kString, {});
    const Tensors which = {prefix, tensor(keys), tensor(std::vector<std::string>(keys.size()))};
    const auto save = [&](const Tensors&) {
      Tensors inputs = which;
      for (size_t i = 0; i < keys.size(); ++i) {
        inputs.push_back(op("ReadVariableOp", {handles[i]}, {{"dtype", dtypes[i]}}));
      }
      if (!keys.empty()) apply_op("SaveV2", inputs);
      return Tensors{op("Identity", {prefix})};
    };
    const auto restore = [&](const Tensors&) {
      const Tensors values =
          keys.empty() ? Tensors() : apply_op("RestoreV2", which, {{"dtypes", dtypes}});
      for (size_t i = 0; i < keys.size(); ++i)
        apply_op("AssignVariableOp", {handles[i], values[i]});
      return Tensors{op("Identity", {prefix})};
    };
    model_.prefix_tensor = output_of(prefix).to_string();
    model_.save_tensor = output_of(trace(save, {}, "save")({})[0]).to_string();
    model_.restore_op = output_of(trace(restore, {}, "restore")({})[0]).node->name();
  }

  const ServingPlan& plan_;
  io::ModelContents& model_;
  Trace trace_;
  Tensors tensors_;  // By object.
  std::vector<Node*> initializers_;
};

}  // namespace

std::string to_node_name(std::string name) {
  const auto is_plain = [](unsigned char c) { return c < 128 && std::isalnum(c) != 0; };
  std::ranges::replace_if(
      name, [&](char c) { return !is_plain(c) && c != '/' && c != '.' && c != '-'; }, '_');
  return name.empty() || !is_plain(name[0]) ? "node" + name : name;
}

void build_serving_graph(const ServingPlan& plan, io::ModelContents& model) {
  Builder(plan, model).build();
}

}  // namespace brook
