#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/value.h"

namespace brook {

// One element, at a flat index: the shortest digits that read back the same; strings in quotes.
std::string element_to_string(const Value& value, int64_t index);

// The elements in nested brackets, a row on each line. Of an axis longer than 2 * `edge`, only the
// first and last `edge` items are shown; a negative `edge` shows all.
std::string elements_to_string(const Value& value, int64_t edge);

// `text` with control characters and invalid UTF-8 written as escapes, so that it is safe to show.
std::string printable(std::string_view text);

}  // namespace brook
