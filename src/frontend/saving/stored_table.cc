#include "frontend/saving/stored_table.h"

#include "graph/apply.h"
#include "ops/text/table.h"

namespace brook {

bool is_table(const Tensor& handle) {
  if (handle.is_symbolic() || handle.dtype() != DType::kResource || handle.size() != 1)
    return false;
  return dynamic_cast<ops::LookupTable*>(value_of(handle).data<Handle>()->get()) != nullptr;
}

Tensor make_table_like(const Tensor& table, const std::string& name) {
  const ops::LookupTable::Type& type = value_of(table).object<ops::LookupTable>().type();
  Attrs attrs = {{"shared_name", name}, {"key_dtype", type.key}, {"value_dtype", type.value}};
  if (!type.is_mutable) return op("HashTableV2", {}, attrs);
  if (type.value_shape.empty()) return op("MutableHashTableV2", {}, attrs);
  attrs.set("value_shape", type.value_shape);
  return op("MutableHashTableOfTensorsV2", {}, attrs);
}

void fill_table_like(const Tensor& table, const Tensor& copy) {
  const auto& original = value_of(table).object<ops::LookupTable>();
  if (!original.is_ready()) return;
  const auto [keys, values] = original.entries();
  apply_op("LookupTableImportV2", {copy, to_tensor(keys), to_tensor(values)});
}

}  // namespace brook
