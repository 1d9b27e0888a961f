// Ops that make, fill and read lookup tables. Each has two forms: the handle is a resource, or in
// the older one a ref to two strings that name the table.

#include <array>

#include "ops/op.h"
#include "ops/text/families.h"
#include "ops/text/table.h"
#include "ops/text/vocabulary.h"

namespace brook::ops {
namespace {

enum class HandleForm { kRef, kResource };

std::string table_key(std::string_view container, std::string_view name) {
  return format("table/{}/{}", container, name);
}

LookupTable::Type table_type(const Attrs& attrs, bool is_mutable) {
  const AttrValue* given = attrs.find("value_shape");
  const PartialShape shape = given != nullptr ? given->as_shape() : PartialShape();
  if (!shape.is_fully_known()) throw invalid_argument("value_shape must be known, got {}", shape);
  return {attrs["key_dtype"].as_type(), attrs["value_dtype"].as_type(), shape.dims(), is_mutable};
}

template <HandleForm kForm>
void table_shape(ShapeContext& c) {
  if (kForm == HandleForm::kRef) return c.set_output(0, {2});
  const LookupTable::Type type = table_type(c.attrs(), false);
  c.set_output(0, {});
  c.set_output_contents(0, {{type.key, PartialShape()}, {type.value, type.value_shape}});
}

Value new_table(const LookupTable::Type& type) {
  return Value::handle(DType::kResource, std::make_shared<LookupTable>("anonymous", type));
}

Value named_table(KernelContext& c, const LookupTable::Type& type, HandleForm form) {
  const Attrs& attrs = c.attrs();
  std::string name = attrs["shared_name"].as_string();
  if (name.empty() && c.node_name().empty()) return new_table(type);
  if (name.empty()) name = (attrs["use_node_name_sharing"].as_bool() ? "" : "_") + c.node_name();
  const std::string& given = attrs["container"].as_string();
  const std::array<std::string, 2> names = {given.empty() ? "localhost" : given, name};
  const Handle table = c.run().resources().find_or_create(
      table_key(names[0], name), [&] { return std::make_shared<LookupTable>(name, type); });
  if (static_cast<const LookupTable&>(*table).type() != type) {
    throw invalid_argument("table '{}' already exists, with other dtypes or of another kind", name);
  }
  if (form == HandleForm::kResource) return Value::handle(DType::kResource, table);
  const auto cell = std::make_shared<VariableCell>(name, DType::kString, PartialShape{2});
  cell->assign(Value::copy_of(DType::kString, {2}, names.data()));
  return Value::handle(DType::kResource, cell);
}

// The table of input 0. A named one is kept by the session, and another by the input.
LookupTable& table_of(const KernelContext& c) {
  const Value& handle = c.input(0);
  const auto* cell =
      handle.size() == 1 ? dynamic_cast<VariableCell*>(handle.data<Handle>()->get()) : nullptr;
  if (cell == nullptr || cell->dtype() != DType::kString) return handle.object<LookupTable>();
  const Value names = cell->read();
  if (names.size() != 2) throw invalid_argument("a table's handle is 2 strings, got {}", names);
  const auto* parts = names.data<std::string>();
  const Handle table = c.run().resources().find(table_key(parts[0], parts[1]));
  if (table == nullptr) throw not_found("there is no table '{}'", parts[1]);
  return static_cast<LookupTable&>(*table);
}

void find_shape(ShapeContext& c) {
  const std::vector<TensorType>& contents = c.input_type(0).contents;
  if (contents.size() == 2) c.set_output(0, c.input(1) + contents[1].shape);
}

void find_kernel(KernelContext& c) { c.set_output(0, table_of(c).find(c.input(1), c.input(2))); }

void export_kernel(KernelContext& c) {
  const auto [keys, values] = table_of(c).entries();
  if (keys.dtype() != c.output_dtype(0) || values.dtype() != c.output_dtype(1)) {
    throw invalid_argument("the table maps {} to {}, not {} to {}", keys.dtype(), values.dtype(),
                           c.output_dtype(0), c.output_dtype(1));
  }
  c.set_output(0, keys);
  c.set_output(1, values);
}

void import_kernel(KernelContext& c) {
  LookupTable& table = table_of(c);
  if (!table.type().is_mutable) return table.initialize(c.input(1), c.input(2));
  table.insert(c.input(1), c.input(2), /*clear_first=*/true);
}

void insert_kernel(KernelContext& c) {
  table_of(c).insert(c.input(1), c.input(2), /*clear_first=*/false);
}

void initialize_kernel(KernelContext& c) {
  require_rank(c.input(1), 1, "keys");
  table_of(c).initialize(c.input(1), c.input(2));
}

void initialize_from_file_kernel(KernelContext& c) {
  require_rank(c.input(1), 0, "filename");
  const std::string& path = *c.input(1).data<std::string>();
  if (path.empty()) throw invalid_argument("filename must not be empty");
  LookupTable& table = table_of(c);
  if (table.is_ready() && !table.type().is_mutable) return;
  c.run().check_file_access(path, /*writing=*/false);
  const auto [keys, values] = read_vocabulary(path, table.type(), c.attrs());
  table.initialize(keys, values);
}

OpBuilder with_table_types(OpBuilder op) {
  return op.attr("key_dtype: type").attr("value_dtype: type").stateful().not_differentiable();
}

template <bool kMutable>
OpBuilder add_anonymous_table(OpRegistry& registry, std::string_view name) {
  return with_table_types(registry.add(name))
      .output("table_handle: resource")
      .shape(table_shape<HandleForm::kResource>)
      .kernel(
          [](KernelContext& c) { c.set_output(0, new_table(table_type(c.attrs(), kMutable))); });
}

template <HandleForm kForm>
struct Form {
  static constexpr bool kIsRef = kForm == HandleForm::kRef;
  static constexpr std::string_view kHandle =
      kIsRef ? "table_handle: Ref(string)" : "table_handle: resource";

  OpBuilder add(const std::string& name) const { return registry.add(kIsRef ? name : name + "V2"); }

  template <bool kMutable>
  OpBuilder add_table(const std::string& name) const {
    return with_table_types(add(name))
        .output(kHandle)
        .attr("container: string = ''")
        .attr("shared_name: string = ''")
        .attr("use_node_name_sharing: bool = false")
        .shape(table_shape<kForm>)
        .kernel([](KernelContext& c) {
          c.set_output(0, named_table(c, table_type(c.attrs(), kMutable), kForm));
        });
  }

  OpBuilder add_user(const std::string& name, KernelFunction kernel) const {
    OpBuilder op =
        add(name).input(kHandle).shape(unknown_shape).kernel(kernel).not_differentiable();
    return kIsRef ? op : op.stateful();
  }

  OpRegistry& registry;
};

template <HandleForm kForm>
void add_table_ops(const Form<kForm>& form) {
  form.template add_table<false>("HashTable");
  form.template add_table<true>("MutableHashTable");
  form.template add_table<true>("MutableHashTableOfTensors").attr("value_shape: shape = []");
  form.add_user("LookupTableFind", find_kernel)
      .input("keys: Tin")
      .input("default_value: Tout")
      .output("values: Tout")
      .attr("Tin: type")
      .attr("Tout: type")
      .shape(find_shape);
  form.add_user("LookupTableSize",
                [](KernelContext& c) { c.set_output(0, Value::scalar(table_of(c).size())); })
      .output("size: int64")
      .shape(scalar_shape);
  form.add_user("LookupTableExport", export_kernel)
      .output("keys: Tkeys")
      .output("values: Tvalues")
      .attr("Tkeys: type")
      .attr("Tvalues: type")
      .shape([](ShapeContext& c) { c.set_output(0, {kUnknown}); });
  for (OpBuilder op : {form.add_user("LookupTableImport", import_kernel),
                       form.add_user("LookupTableInsert", insert_kernel)}) {
    op.input("keys: Tin").input("values: Tout").attr("Tin: type").attr("Tout: type");
  }
  form.add_user("InitializeTable", initialize_kernel)
      .input("keys: Tkey")
      .input("values: Tval")
      .attr("Tkey: type")
      .attr("Tval: type");
  form.add_user("InitializeTableFromTextFile", initialize_from_file_kernel)
      .input("filename: string")
      .attr("key_index: int >= -2")
      .attr("value_index: int >= -2")
      .attr("vocab_size: int >= -1 = -1")
      .attr("delimiter: string = '\t'")
      .attr("offset: int = 0");
}

}  // namespace

void register_lookup_ops(OpRegistry& registry) {
  const Form<HandleForm::kResource> resource_form{registry};
  add_table_ops(Form<HandleForm::kRef>{registry});
  add_table_ops(resource_form);
  resource_form
      .add_user("LookupTableRemove", [](KernelContext& c) { table_of(c).remove(c.input(1)); })
      .input("keys: Tin")
      .attr("Tin: type");
  add_anonymous_table<false>(registry, "AnonymousHashTable");
  add_anonymous_table<true>(registry, "AnonymousMutableHashTable");
  add_anonymous_table<true>(registry, "AnonymousMutableHashTableOfTensors")
      .attr("value_shape: shape = []");
}

}  // namespace brook::ops
