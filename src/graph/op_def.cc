#include "graph/op_def.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "core/errors.h"
#include "core/print.h"
#include "graph/op_notation.h"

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

OpBuilder& OpBuilder::input(std::string_view spec) {
  notation_->add(OpNotation::Part::kInput, spec);
  return *this;
}

OpBuilder& OpBuilder::output(std::string_view spec) {
  notation_->add(OpNotation::Part::kOutput, spec);
  return *this;
}

OpBuilder& OpBuilder::attr(std::string_view spec) {
  notation_->add(OpNotation::Part::kAttr, spec);
  return *this;
}

OpBuilder& OpBuilder::stateful() {
  def_->is_stateful = true;
  return *this;
}

OpBuilder& OpBuilder::shape(ShapeRule rule) {
  def_->shape_rule = rule;
  return *this;
}

OpBuilder& OpBuilder::kernel(KernelFunction function) {
  def_->kernel_function = function;
  return *this;
}

OpBuilder& OpBuilder::gradient(GradientFunction function, Keeps keeps) {
  def_->gradient = function;
  def_->keeps = keeps;
  return *this;
}

OpBuilder& OpBuilder::not_differentiable() {
  def_->is_not_differentiable = true;
  return *this;
}

struct OpRegistry::Table {
  struct Entry {
    OpDef def;
    OpNotation notation;
    std::atomic<bool> is_read = false;
  };

  const OpDef* complete(Entry& entry) {
    if (!entry.is_read.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(mutex);
      if (!entry.is_read.load(std::memory_order_relaxed)) entry.notation.read_into(entry.def);
      entry.is_read.store(true, std::memory_order_release);
    }
    return &entry.def;
  }

  std::map<std::string, Entry, std::less<>> ops;
  std::mutex mutex;
};

OpRegistry::OpRegistry() : table_(std::make_unique<Table>()) {}
OpRegistry::~OpRegistry() = default;

OpBuilder OpRegistry::add(std::string_view name) {
  const auto [entry, is_new] = table_->ops.try_emplace(std::string(name));
  if (!is_new) throw already_exists("op {} is registered twice", name);
  entry->second.def.name = name;
  return {entry->second.def, entry->second.notation};
}

const OpDef* OpRegistry::find(std::string_view name) const {
  const auto found = table_->ops.find(name);
  return found == table_->ops.end() ? nullptr : table_->complete(found->second);
}

const OpDef& OpRegistry::at(std::string_view name) const {
  if (const OpDef* def = find(name)) return *def;
  throw not_found("op type '{}' is not supported; docs/ops.md lists those that are",
                  printable(name));
}

std::vector<const OpDef*> OpRegistry::all() const {
  std::vector<const OpDef*> defs;
  for (auto& [name, entry] : table_->ops) defs.push_back(table_->complete(entry));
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
