#include "graph/op_def.h"

#include <algorithm>
#include <map>

#include "core/errors.h"
#include "core/print.h"

namespace brook {
namespace {

class FunctionKernel final : public Kernel {
 public:
  explicit FunctionKernel(KernelFunction function) : function_(function) {}
  void run(KernelContext& context) override { function_(context); }

 private:
  KernelFunction function_;
};

}  // namespace

const AttrDef* OpDef::find_attr(std::string_view attr) const {
  const auto found = std::ranges::find(attrs, attr, &AttrDef::name);
  return found == attrs.end() ? nullptr : &*found;
}

std::unique_ptr<Kernel> OpDef::make_kernel(const Attrs& node_attrs) const {
  if (kernel_factory != nullptr) return kernel_factory(node_attrs);
  if (kernel_function != nullptr) return std::make_unique<FunctionKernel>(kernel_function);
  throw unimplemented("op {} has no kernel: it can run only as part of a graph", name);
}

bool OpDef::is_pure() const {
  return !is_stateful && std::ranges::none_of(inputs, &ArgDef::is_ref) &&
         std::ranges::none_of(outputs, &ArgDef::is_ref);
}

struct OpRegistry::Table {
  std::map<std::string, OpDef, std::less<>> ops;
};

OpRegistry::OpRegistry() : table_(std::make_unique<Table>()) {}
OpRegistry::~OpRegistry() = default;

OpBuilder OpRegistry::add(std::string_view name) {
  const auto [entry, is_new] = table_->ops.try_emplace(std::string(name));
  if (!is_new) throw already_exists("op {} is registered twice", name);
  entry->second.name = name;
  return OpBuilder(entry->second);
}

const OpDef* OpRegistry::find(std::string_view name) const {
  const auto found = table_->ops.find(name);
  return found == table_->ops.end() ? nullptr : &found->second;
}

const OpDef& OpRegistry::at(std::string_view name) const {
  if (const OpDef* def = find(name)) return *def;
  throw not_found("op type '{}' is not supported; docs/ops.md lists those that are",
                  printable(name));
}

std::vector<const OpDef*> OpRegistry::all() const {
  std::vector<const OpDef*> defs;
  for (const auto& [name, def] : table_->ops) defs.push_back(&def);
  return defs;
}

const OpRegistry& op_registry() {
  static const OpRegistry* const registry = [] {  // Never destroyed: graphs may outlive main().
    auto made = std::make_unique<OpRegistry>();
    register_builtin_ops(*made);
    return made.release();
  }();
  return *registry;
}

}  // namespace brook
