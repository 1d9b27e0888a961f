// Structures, and places in them, as text.

#include "core/print.h"

#include <ostream>

#include "core/errors.h"
#include "frontend/types/node.h"

namespace brook {
namespace {

using types::items_of;
using types::Kind;
using types::Node;

// Tensors print a row on each line, which would tear a structure apart.
std::string on_one_line(std::string_view text) {
  std::string line;
  bool at_break = false;
  for (const char c : text) {
    if (c == '\n' && !at_break) line += ' ';
    at_break = c == '\n' || (at_break && c == ' ');
    if (!at_break) line += c;
  }
  return line;
}

std::string tensor_text(const Structure& leaf) {
  if (const auto* tensor = std::get_if<Tensor>(&Node::of(leaf).payload)) {
    return on_one_line(tensor->to_string());
  }
  const TensorSpec spec = types::tensor_spec_of(leaf);
  return format("{}{}", spec.dtype, spec.shape);
}

std::string items_text(const Structure& container) {
  std::string text;
  for (int i = 0; i < container.size(); ++i) {
    if (i > 0) text += ", ";
    if (container.kind() == Kind::kMap) text += container.key(i).to_string() + ": ";
    if (container.kind() == Kind::kExtension)
      text += printable(container.type()->fields()[i]) + '=';
    text += items_of(container)[i].to_string();
  }
  return text;
}

std::string extension_text(const Structure& record) {
  bool is_value = true;
  types::for_each_tensor(record, [&](const Structure& leaf) {
    is_value = std::holds_alternative<Tensor>(Node::of(leaf).payload) &&
               !std::get<Tensor>(Node::of(leaf).payload).is_symbolic() && is_value;
  });
  if (is_value) {
    if (auto own = record.type()->print(Node::as<Tree>(record))) return *own;
  }
  return format("{}({})", printable(record.type()->name()), items_text(record));
}

void collect_paths(const Structure& structure, const std::string& path,
                   std::vector<std::string>& paths) {
  if (structure.kind() == Kind::kTensor) paths.push_back(path);
  for (int i = 0; i < structure.size(); ++i) {
    collect_paths(items_of(structure)[i], path + types::step_to(structure, i), paths);
  }
}

}  // namespace

std::string types::step_to(const Structure& container, int index) {
  if (container.kind() == Kind::kExtension)
    return '.' + printable(container.type()->fields()[index]);
  return container.kind() == Kind::kMap ? format("[{}]", container.key(index))
                                        : format("[{}]", index);
}

std::vector<std::string> Structure::tensor_paths() const {
  std::vector<std::string> paths;
  collect_paths(*this, "", paths);
  return paths;
}

std::string Structure::to_string() const {
  switch (kind()) {
    case Kind::kTensor:
      return tensor_text(*this);
    case Kind::kNone:
      break;
    case Kind::kBool:
      return format("{}", as_bool());
    case Kind::kInt:
      return format("{}", as_int());
    case Kind::kFloat:  // A float field should read 0.1, not 0.10000000149011612.
      return static_cast<float>(as_float()) == as_float()
                 ? format("{}", static_cast<float>(as_float()))
                 : format("{}", as_float());
    case Kind::kString:
      return format("'{}'", printable(as_string()));
    case Kind::kShape:
      return as_shape().to_string();
    case Kind::kDType:
      return format("{}", as_dtype());
    case Kind::kOpaque:
      return as_opaque()->to_string();
    case Kind::kTuple:
      return format("({})", items_text(*this));
    case Kind::kList:
      return format("[{}]", items_text(*this));
    case Kind::kMap:
      return '{' + items_text(*this) + '}';
    case Kind::kExtension:
      return extension_text(*this);
  }
  return "none";
}

std::ostream& operator<<(std::ostream& out, const Structure& structure) {
  return out << structure.to_string();
}

}  // namespace brook
