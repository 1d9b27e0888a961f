// Rows of elements that are only compared, joined or chosen: strings, handles and raw bits.

#include <array>
#include <string>

#include "compute/elementwise/plain_rows.h"

namespace brook::compute::rows {
namespace {

using enum Elementwise;

template <class T>
RowFunction select_row() {
  return plain_row(
      [](uint8_t condition, const T& x, const T& y) { return condition != 0 ? x : y; });
}

template <size_t kBytes>
void add_select_of_size(RowTable& table) {
  for (int i = 0; i < kNumDTypes; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (is_trivial(dtype) && dtype_size(dtype) == kBytes) {
      table.set(kSelect, dtype, select_row<std::array<std::byte, kBytes>>());
    }
  }
}

}  // namespace

void add_opaque_rows(RowTable& table) {
  add_select_of_size<1>(table);
  add_select_of_size<2>(table);
  add_select_of_size<4>(table);
  add_select_of_size<8>(table);
  add_select_of_size<16>(table);
  table.set(kSelect, DType::kString, select_row<std::string>());
  table.set(kSelect, DType::kResource, select_row<Handle>());
  table.set(kSelect, DType::kVariant, select_row<Handle>());

  const PlainRows strings{table, DType::kString};
  strings.add(kAdd, [](const std::string& x, const std::string& y) { return x + y; });
  strings.add(kEqual, [](const std::string& x, const std::string& y) { return x == y; });
  strings.add(kNotEqual, [](const std::string& x, const std::string& y) { return x != y; });

  const PlainRows bools{table, DType::kBool};
  bools.add(kEqual, [](uint8_t x, uint8_t y) { return (x != 0) == (y != 0); });
  bools.add(kNotEqual, [](uint8_t x, uint8_t y) { return (x != 0) != (y != 0); });
}

}  // namespace brook::compute::rows
