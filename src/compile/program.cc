#include "compile/program.h"

#include <algorithm>

#include "core/errors.h"

namespace brook::compile {
namespace {

template <class Items, class Print>
std::string joined(const Items& items, const Print& print) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + print(item);
  return text;
}

std::string slot_name(int slot) { return format("${}", slot); }

std::string line_of(const Step& step) {
  std::string line = joined(step.binding.outputs, [](auto out) { return slot_name(out.slot); });
  if (!line.empty()) line += " = ";
  line += format("{}({})", step.label(), joined(step.binding.inputs, [](auto in) {
                   return slot_name(in.slot) + (in.is_last_use ? "!" : "");
                 }));
  for (const Step::Read read : step.reads) line += format(" ${}=*${}", read.value, read.ref);
  if (!step.guards.empty()) line += " if live " + joined(step.guards, slot_name);
  if (step.memo >= 0) line += " memoized";
  if (step.token >= 0) line += " marks " + slot_name(step.token);
  if (step.origin.node != nullptr) line += "  # " + step.origin.path();
  return line;
}

void print(const Block& block, const std::string& indent, std::string& text) {
  for (const Step& step : block) {
    text += indent + line_of(step) + "\n";
    for (size_t i = 0; i < step.blocks.size() && step.fusion == nullptr; ++i) {
      text += format("{}  block {}:\n", indent, i);
      print(step.blocks[i], indent + "    ", text);
    }
  }
}

}  // namespace

std::string Step::label() const {
  constexpr const char* kNames[] = {"",   "forward", "switch", "merge",   "call",
                                    "if", "case",    "loop",   "continue"};
  if (kind == Kind::kFused) {
    std::string names;
    for (const Fusion::Member& member : fusion->members) {
      names += (names.empty() ? "" : " ") + member.def->name;
    }
    return "{" + names + "}";
  }
  return kind == Kind::kKernel ? def->name : kNames[static_cast<int>(kind)];
}

bool Assumptions::hold_for(std::span<const Value> feeds) const {
  return feed_shapes.empty() || std::ranges::equal(feed_shapes, feeds, {}, {}, &Value::shape);
}

bool Assumptions::hold_for_variables() const {
  return std::ranges::all_of(variables, [](const Variable& variable) {
    const auto& cell = static_cast<const VariableCell&>(*variable.cell);
    if (variable.version) return cell.version() == *variable.version;
    return cell.is_initialized() && cell.read().shape() == variable.shape;
  });
}

std::string Program::to_string() const {
  std::string text;
  for (const Feed& feed : feeds) text += format("${} = feed {}\n", feed.slot, feed.name);
  for (const Constant& constant : constants) {
    text += format("${} = constant {}\n", constant.slot, constant.value);
  }
  print(steps, "", text);
  for (const Fetch& fetch : fetches) text += format("fetch ${}  # {}\n", fetch.slot, fetch.name);
  return text;
}

}  // namespace brook::compile
