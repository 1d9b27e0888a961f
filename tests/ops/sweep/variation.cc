// Random changes to a call.

#include <algorithm>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "graph/apply.h"
#include "graph/signature.h"
#include "ops/sweep/call.h"

namespace brook::testing::sweep {
namespace {

constexpr int64_t kMostElements = 8192;

int64_t huge_extent(Dice& dice) {
  constexpr int64_t kHuge[] = {1 << 20,   INT32_MAX, 1LL << 31,     1LL << 32, 1LL << 40,
                               1LL << 60, 1LL << 62, INT64_MAX / 3, INT64_MAX};
  return dice.pick(kHuge);
}

// Some leave a tail after whole vectors, and some reach the blocked paths.
int64_t usual_extent(Dice& dice) {
  constexpr int64_t kExtents[] = {0, 1, 1, 1, 2, 2, 3, 4, 5, 8, 16, 17, 33, 67, 130};
  return dice.pick(kExtents);
}

int64_t random_integer(Dice& dice) {
  return dice.one_in(2) ? extreme_integer(dice) : dice.below(9) - 3;
}

// Whether a tensor can have this shape, and is small.
bool is_affordable(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(count, std::max<int64_t>(extent, 1), &count)) {
      return false;
    }
  }
  return shape.num_elements() <= kMostElements;
}

void try_shape(Input& input, const Shape& shape) {
  if (is_affordable(shape)) input.shape = shape;
}

Shape random_shape(Dice& dice) {
  constexpr int kRanks[] = {0, 0, 1, 1, 2, 2, 3, 4, 5, 9, 70};
  Shape shape(dice.pick(kRanks), 1);
  for (int i = 0; i < std::min(shape.rank(), 4); ++i) dice.pick(shape) = usual_extent(dice);
  return shape;
}

Shape varied_shape(Shape shape, Dice& dice) {
  const int change = dice.below(8);
  if (change == 0) return random_shape(dice);
  if (change == 1 || shape.empty()) {
    shape.insert(dice.one_in(2) ? 0 : shape.rank(), usual_extent(dice));
  } else if (change == 2) {
    shape.erase(dice.below(shape.rank()));
  } else if (change <= 4) {
    dice.pick(shape) = usual_extent(dice);
  } else {
    if (change == 5) shape.insert(0, huge_extent(dice));
    for (int i = dice.below(2); i >= 0; --i) dice.pick(shape) = huge_extent(dice);
    dice.pick(shape) = 0;
  }
  return shape;
}

// Replaces up to three extents wherever they stand, as a size or as an element.
void substitute_extents(Call& call, Dice& dice) {
  const auto some_extent = [&] {
    const Input& input = dice.pick(call.inputs);
    if (!input.numbers.empty()) return dice.pick(input.numbers);
    return input.shape.empty() ? 2 : dice.pick(input.shape);
  };
  std::vector<std::pair<int64_t, int64_t>> changes;
  if (dice.one_in(2)) {
    changes.emplace_back(some_extent(), usual_extent(dice));
  } else {
    changes.emplace_back(some_extent(), 0);
    for (int i = dice.below(2); i >= 0; --i) {
      const int64_t from = some_extent();
      changes.emplace_back(from, huge_extent(dice));
    }
  }
  const auto replaced = [&](auto numbers) {
    for (int64_t& number : numbers) {
      const auto found = std::ranges::find(changes, number, &std::pair<int64_t, int64_t>::first);
      if (found != changes.end()) number = found->second;
    }
    return numbers;
  };
  for (Input& input : call.inputs) {
    if (input.numbers.empty() || input.shape.rank() > 1) try_shape(input, replaced(input.shape));
    input.numbers = replaced(input.numbers);
  }
}

void reshape_alike(Call& call, Dice& dice) {
  const Shape from = dice.pick(call.inputs).shape;
  const Shape to = varied_shape(from, dice);
  for (Input& input : call.inputs) {
    if (input.shape == from) try_shape(input, to);
  }
}

void vary_elements(Input& input, Dice& dice) {
  input.seed = dice.next();
  if (dice.one_in(4)) {
    input.texts.clear();
    input.is_extreme = true;
  } else if (!input.numbers.empty() && !dice.one_in(4)) {
    const int64_t number = random_integer(dice);
    dice.pick(input.numbers) = number;
  } else {
    input.numbers.resize(1 + dice.below(3));
    for (int64_t& number : input.numbers) number = random_integer(dice);
  }
}

void vary_handle(Input& input, Dice& dice) {
  constexpr DType kHeld[] = {DType::kFloat64, DType::kInt64, DType::kString, DType::kVariant};
  const Shape handles[] = {{0}, {1}, {2}, {2, 1}};
  switch (dice.below(4)) {
    case 0:
      input.holder = static_cast<Holder>(dice.below(static_cast<size_t>(Holder::kCount)));
      break;
    case 1:
      input.held = dice.pick(kHeld);
      break;
    case 2:
      input.handles = dice.pick(handles);
      break;
    default:
      input.is_stale = true;
  }
}

DType random_dtype(const AttrDef& attr, Dice& dice) {
  if (!attr.allowed_types.empty()) return dice.pick(attr.allowed_types);
  return static_cast<DType>(dice.below(25));  // With some that the library lacks.
}

PartialShape random_partial_shape(Dice& dice) {
  if (dice.one_in(5)) return PartialShape::unknown();
  Shape shape = varied_shape({2, 3}, dice);
  if (!shape.empty() && dice.one_in(3)) dice.pick(shape) = dice.one_in(2) ? kUnknown : 1LL << 40;
  return shape;
}

// Changes an item, or the length.
template <class T, class Draw>
AttrValue varied_list(std::vector<T> items, Dice& dice, const Draw& draw) {
  const T item = draw();
  if (items.empty() || dice.one_in(8)) {
    items.push_back(item);
  } else if (dice.one_in(8)) {
    items.pop_back();
  } else {
    dice.pick(items) = item;
  }
  return items;
}

AttrValue varied_attr(const Call& call, const AttrDef& attr, Dice& dice) {
  const AttrValue& old = call.attrs[attr.name];
  const auto one_or_list = [&](auto items, const auto& draw) {
    return attr.is_list ? varied_list((old.*items)(), dice, draw) : AttrValue(draw());
  };
  switch (attr.kind) {
    case AttrValue::Kind::kInt:
      if (is_list_length(*call.def, attr)) return dice.below(5);
      if (attr.name == "explicit_paddings") {
        return {0, 0, usual_extent(dice), random_integer(dice), dice.below(3), 1, 0, 0};
      }
      return one_or_list(&AttrValue::as_ints, [&] { return random_integer(dice); });
    case AttrValue::Kind::kFloat:
      return one_or_list(&AttrValue::as_floats,
                         [&] { return static_cast<float>(extreme_real(dice)); });
    case AttrValue::Kind::kBool:
      return !old.as_bool();
    case AttrValue::Kind::kString:
      return one_or_list(&AttrValue::as_strings, [&] {
        return attr.allowed_strings.empty() ? random_text(dice) : dice.pick(attr.allowed_strings);
      });
    case AttrValue::Kind::kType:
      return one_or_list(&AttrValue::as_types, [&] { return random_dtype(attr, dice); });
    case AttrValue::Kind::kShape:
      return one_or_list(&AttrValue::as_shapes, [&] { return random_partial_shape(dice); });
    case AttrValue::Kind::kTensor:
      return to_tensor(make_tensor(DType::kInt32, {.shape = {usual_extent(dice)}}));
    default:
      return one_or_list(&AttrValue::as_functions,
                         [&] { return fitting_function(call.attrs, attr.name); });
  }
}

void vary_attr(Call& call, Dice& dice) {
  const AttrDef& attr = dice.pick(call.def->attrs);
  const AttrValue value = varied_attr(call, attr, dice);
  call.attrs.set(attr.name, value);
  if (attr.name == "explicit_paddings") call.attrs.set("padding", "EXPLICIT");
  fit_inputs(call);
}

bool takes_handles(const OpDef& def) {
  return std::ranges::any_of(def.inputs,
                             [](const ArgDef& arg) { return arg.is_ref || is_handle(arg.dtype); });
}

}  // namespace

void vary(Call& call, Dice& dice) {
  const int change = dice.below(takes_handles(*call.def) ? 12 : 10);
  if (call.inputs.empty() || change < 3) {
    if (!call.def->attrs.empty()) vary_attr(call, dice);
  } else if (change < 5) {
    substitute_extents(call, dice);
  } else if (change < 6) {
    reshape_alike(call, dice);
  } else if (change < 7) {
    Input& input = dice.pick(call.inputs);
    try_shape(input, varied_shape(input.shape, dice));
  } else if (change < 10) {
    vary_elements(dice.pick(call.inputs), dice);
  } else {
    vary_handle(dice.one_in(2) ? call.inputs[0] : dice.pick(call.inputs), dice);
  }
}

}  // namespace brook::testing::sweep
