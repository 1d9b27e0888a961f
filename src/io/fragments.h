#pragma once

// The messages inside a GraphDef, each serialized by itself, as the C API passes them. Every parser
// throws kInvalidArgument.

#include <span>
#include <string>
#include <string_view>

#include "core/value.h"
#include "graph/function.h"

namespace brook::io {

// A function that the value names is one of `known`.
AttrValue parse_attr_value(std::string_view bytes, const std::vector<FunctionPtr>& known);
std::string export_attr_value(const AttrValue& value);

PartialShape parse_shape_proto(std::string_view bytes);
std::string export_shape_proto(const PartialShape& shape);

Value parse_tensor_proto(std::string_view bytes);

std::string export_node_def(const Node& node);
std::string export_version_def(const Graph& graph);

std::string export_op_def(const OpDef& def);
std::string export_op_list(std::span<const OpDef* const> defs);
// One CPU kernel for each.
std::string export_kernel_list(std::span<const OpDef* const> defs);

// A FunctionDef outside any graph, with those that it is known to call. It may also call functions
// of the graph that it is added to.
class FunctionMessage {
 public:
  explicit FunctionMessage(const FunctionPtr& function);
  static FunctionMessage parse(std::string_view function_def);

  const std::string& name() const;
  std::string function_def() const;
  std::string signature() const;

  // A serialized AttrValue. Throws kInvalidArgument if there is no such attr.
  std::string attr(std::string_view name) const;
  void set_attr(std::string_view name, std::string_view attr_value);

  void add_to(Graph& graph) const;

 private:
  struct Library;
  FunctionMessage();

  std::shared_ptr<Library> library_;
};

}  // namespace brook::io
