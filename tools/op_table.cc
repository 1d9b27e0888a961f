// Writes docs/ops.md from the registry: `tool_op_table docs/ops.md`. With --check, fails if that
// would change the file.

#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>

#include "core/errors.h"
#include "graph/op_def.h"
#include "ops/groups.h"

namespace brook {
namespace {

constexpr std::string_view kIntroduction = R"(# Ops

The {} ops that Tensorbrook runs. Names, arguments and attributes are TensorFlow's, and
`raw_op(name, inputs, attrs)` applies any of them. `brook show PATH` lists the ops of a model that
are not here; such an op is an error only for a run that reaches it.

An argument marked `[]` is a list, and one marked `&` is a ref. In the last column, "yes" is an op
with a gradient, "zero" one through which no gradient flows, and "-" one that gives an error when
differentiated. Loops, branches and calls are differentiated as a whole: see [gradients.md](gradients.md).

This page is generated from the registry by `build/tool_op_table docs/ops.md`.
)";

std::string argument_list(const std::vector<ArgDef>& args) {
  std::string text;
  for (const ArgDef& arg : args) {
    const bool is_list = !arg.number_attr.empty() || !arg.type_list_attr.empty();
    text += format("{}{}{}{}", text.empty() ? "" : ", ", arg.name, is_list ? "[]" : "",
                   arg.is_ref ? "&" : "");
  }
  return text;
}

std::string_view gradient_word(const OpDef& def) {
  if (def.gradient != nullptr) return "yes";
  return def.is_not_differentiable ? "zero" : "-";
}

std::string page() {
  std::string tables;
  int count = 0;
  for (const ops::Group& group : ops::groups()) {
    OpRegistry registry;
    group.register_ops(registry);
    tables +=
        format("\n## {}\n\n| op | inputs | outputs | gradient |\n|---|---|---|---|\n", group.title);
    for (const OpDef* def : registry.all()) {
      if (def->name.starts_with('_')) continue;
      tables += format("| {} | {} | {} | {} |\n", def->name, argument_list(def->inputs),
                       argument_list(def->outputs), gradient_word(*def));
      ++count;
    }
  }
  return format(kIntroduction, count) + tables;
}

}  // namespace
}  // namespace brook

int main(int argc, char** argv) {
  if (argc == 2) return (std::ofstream(argv[1]) << brook::page() << std::flush) ? 0 : 1;
  if (argc != 3 || std::string_view(argv[1]) != "--check") {
    std::cerr << "usage: " << argv[0] << " [--check] docs/ops.md\n";
    return 2;
  }
  std::ostringstream present;
  present << std::ifstream(argv[2]).rdbuf();
  if (present.str() == brook::page()) return 0;
  std::cerr << "out of date; run: " << argv[0] << ' ' << argv[2] << '\n';
  return 1;
}
