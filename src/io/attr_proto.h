#pragma once

// Attrs to and from their messages.

#include <memory>
#include <string>
#include <string_view>

#include "graph/function.h"
#include "io/messages.h"
#include "io/proto/brook_graph.pb.h"

namespace brook::io {

class FunctionLibrary;

// What the names in an attr's value refer to.
struct AttrScope {
  const FunctionLibrary& library;
  const Attrs& bindings;  // The attrs of the function whose body is being read.
  std::shared_ptr<const void> message = nullptr;  // If set, large tensors may share its bytes.
};

// Throws kUnimplemented for a dtype that the library lacks, and kInvalidArgument for a bad value.
AttrValue decode_attr(const proto::AttrValue& value, const AttrScope& scope);

// Sets each of `entries` in `attrs`. One that cannot be decoded is set aside unread, for export to
// write back, and `on_error` is told.
void decode_attrs(const Repeated<proto::AttrEntry>& entries, const AttrScope& scope, Attrs& attrs,
                  FunctionRef<void(const std::string& name, Error& error)> on_error);

// On a node with a fault inside a function: the "argument:index" by which each output is known.
inline constexpr std::string_view kOutputNamesAttr = "_brook_output_names";

using FunctionNamer = FunctionRef<std::string(const FunctionPtr&)>;

void encode_attr(const AttrValue& value, FunctionNamer name_of, proto::AttrValue& out);
void encode_attrs(const Attrs& attrs, FunctionNamer name_of, Repeated<proto::AttrEntry>& out);

}  // namespace brook::io
