#include <algorithm>
#include <array>
#include <variant>

#include "brook/raw_op.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/apply.h"
#include "graph/attr_kind.h"
#include "graph/function.h"

namespace brook {

// The single kinds in the order of Kind, then the lists in that order.
struct AttrValue::Rep {
  template <class T>
  static std::shared_ptr<const Rep> of(T value) {
    return std::make_shared<Rep>(decltype(Rep::value)(std::in_place_type<T>, std::move(value)));
  }
  explicit Rep(auto held) : value(std::move(held)) {}

  template <class T>
  const T& as(const AttrValue& self, Kind kind, bool is_list) const {
    if (const T* found = std::get_if<T>(&value)) return *found;
    if (is_list && self.is_list() && self.size() == 0) {
      static const T empty = {};
      return empty;
    }
    throw invalid_argument("expected an attr of kind {}, got {} ({})",
                           attr_kind_name(kind, is_list),
                           attr_kind_name(self.kind(), self.is_list()), self);
  }

  std::variant<int64_t, float, bool, std::string, DType, PartialShape, Tensor, Function,
               std::vector<int64_t>, std::vector<float>, std::vector<bool>,
               std::vector<std::string>, std::vector<DType>, std::vector<PartialShape>,
               std::vector<Tensor>, std::vector<Function>>
      value;
};

namespace {

constexpr size_t kKinds = 8;

size_t mix(size_t seed, size_t item) { return (seed ^ item) * 0x9e3779b97f4a7c15U + (seed >> 29); }

template <class T>
bool same(const T& a, const T& b) {
  return a == b;
}
bool same(float a, float b) { return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b); }
bool same(const Tensor& a, const Tensor& b) { return value_of(a).is_identical_to(value_of(b)); }
template <class T>
bool same(const std::vector<T>& a, const std::vector<T>& b) {
  if (a.size() != b.size()) return false;
  for (size_t i = 0; i < a.size(); ++i) {
    if (!same(a[i], b[i])) return false;
  }
  return true;
}

template <class T>
size_t hash_of(const T& value) {
  return std::hash<T>()(value);
}
size_t hash_of(const PartialShape& shape) {
  size_t hash = shape.rank();
  for (const int64_t size : shape.dims()) hash = mix(hash, size);
  return hash;
}
// Reads only the start of a large tensor: equal hashes are always followed by a comparison.
size_t hash_of(const Tensor& tensor) {
  const Value& value = value_of(tensor);
  size_t hash = mix(hash_of(PartialShape(value.shape())), hash_of(value.dtype()));
  if (is_trivial(value.dtype())) {
    return mix(hash, hash_of(std::string_view(value.data<char>(),
                                              std::min<int64_t>(value.byte_size(), 256))));
  }
  if (value.dtype() == DType::kString && value.size() > 0)
    hash = mix(hash, hash_of(*value.data<std::string>()));
  return hash;
}
template <class T>
size_t hash_of(const std::vector<T>& items) {
  size_t hash = 0;
  for (const T& item : items) hash = mix(hash + 1, hash_of(item));
  return hash;
}

template <class T>
std::string text_of(const T& value) {
  return format("{}", value);
}
std::string text_of(const std::string& text) { return "'" + printable(text) + "'"; }
std::string text_of(const Tensor& tensor) { return value_of(tensor).to_string(); }
std::string text_of(const AttrValue::Function& function) {
  return function ? printable(function->name()) : "null";
}
template <class T>
std::string text_of(const std::vector<T>& items) {
  std::string text;
  for (const T& item : items) text += (text.empty() ? "" : ", ") + text_of(item);
  return "[" + text + "]";
}

}  // namespace

std::string attr_kind_name(AttrValue::Kind kind, bool is_list) {
  const std::string_view name = kAttrKindNames[static_cast<size_t>(kind)];
  return is_list ? format("list({})", name) : std::string(name);
}

AttrValue::AttrValue(int value) : AttrValue(int64_t{value}) {}
AttrValue::AttrValue(int64_t value) : rep_(Rep::of(value)) {}
AttrValue::AttrValue(double value) : rep_(Rep::of(static_cast<float>(value))) {}
AttrValue::AttrValue(bool value) : rep_(Rep::of(value)) {}
AttrValue::AttrValue(const char* value) : AttrValue(std::string(value)) {}
AttrValue::AttrValue(std::string value) : rep_(Rep::of(std::move(value))) {}
AttrValue::AttrValue(DType value) : rep_(Rep::of(value)) {}
AttrValue::AttrValue(const Shape& value) : AttrValue(PartialShape(value)) {}
AttrValue::AttrValue(PartialShape value) : rep_(Rep::of(std::move(value))) {}
AttrValue::AttrValue(Tensor value) : rep_(Rep::of(std::move(value))) {}
AttrValue::AttrValue(Function value) : rep_(Rep::of(std::move(value))) {}
AttrValue::AttrValue(std::vector<int64_t> values) : rep_(Rep::of(std::move(values))) {}
AttrValue::AttrValue(std::vector<float> values) : rep_(Rep::of(std::move(values))) {}
AttrValue::AttrValue(std::vector<bool> values) : rep_(Rep::of(std::move(values))) {}
AttrValue::AttrValue(std::vector<std::string> values) : rep_(Rep::of(std::move(values))) {}
AttrValue::AttrValue(std::vector<DType> values) : rep_(Rep::of(std::move(values))) {}
AttrValue::AttrValue(std::vector<PartialShape> values) : rep_(Rep::of(std::move(values))) {}
AttrValue::AttrValue(std::vector<Tensor> values) : rep_(Rep::of(std::move(values))) {}
AttrValue::AttrValue(std::vector<Function> values) : rep_(Rep::of(std::move(values))) {}
AttrValue::AttrValue(std::initializer_list<int64_t> values)
    : AttrValue(std::vector<int64_t>(values)) {}
AttrValue::AttrValue(const AttrValue&) noexcept = default;
AttrValue::AttrValue(AttrValue&&) noexcept = default;
AttrValue& AttrValue::operator=(const AttrValue&) noexcept = default;
AttrValue& AttrValue::operator=(AttrValue&&) noexcept = default;
AttrValue::~AttrValue() = default;

AttrValue::Kind AttrValue::kind() const { return static_cast<Kind>(rep_->value.index() % kKinds); }
bool AttrValue::is_list() const { return rep_->value.index() >= kKinds; }

int AttrValue::size() const {
  if (!is_list()) return 1;
  return std::visit(
      [](const auto& held) {
        if constexpr (requires { held.capacity(); }) return static_cast<int>(held.size());
        return 1;
      },
      rep_->value);
}

#define BROOK_ACCESSORS(name, Result, T, kind)                                          \
  Result AttrValue::as_##name() const { return rep_->as<T>(*this, Kind::kind, false); } \
  const std::vector<T>& AttrValue::as_##name##s() const {                               \
    return rep_->as<std::vector<T>>(*this, Kind::kind, true);                           \
  }
BROOK_ACCESSORS(int, int64_t, int64_t, kInt)
BROOK_ACCESSORS(float, float, float, kFloat)
BROOK_ACCESSORS(bool, bool, bool, kBool)
BROOK_ACCESSORS(string, const std::string&, std::string, kString)
BROOK_ACCESSORS(type, DType, DType, kType)
BROOK_ACCESSORS(shape, const PartialShape&, PartialShape, kShape)
BROOK_ACCESSORS(tensor, const Tensor&, Tensor, kTensor)
BROOK_ACCESSORS(function, const AttrValue::Function&, AttrValue::Function, kFunction)
#undef BROOK_ACCESSORS

std::string AttrValue::to_string() const {
  return std::visit([](const auto& held) { return text_of(held); }, rep_->value);
}

bool AttrValue::operator==(const AttrValue& other) const {
  if (rep_ == other.rep_) return true;
  if (rep_->value.index() != other.rep_->value.index()) return size() == 0 && other.size() == 0;
  return std::visit(
      [&]<class T>(const T& held) { return same(held, *std::get_if<T>(&other.rep_->value)); },
      rep_->value);
}

size_t AttrValue::hash() const {
  return std::visit([](const auto& held) { return hash_of(held); }, rep_->value);
}

Attrs::Entry::Entry(std::string_view name, AttrValue value) : name(name), value(std::move(value)) {}
Attrs::Entry::Entry(const Entry&) = default;
Attrs::Entry::Entry(Entry&&) noexcept = default;
Attrs::Entry& Attrs::Entry::operator=(const Entry&) = default;
Attrs::Entry& Attrs::Entry::operator=(Entry&&) noexcept = default;
Attrs::Entry::~Entry() = default;

Attrs::Attrs() = default;
Attrs::Attrs(std::initializer_list<Entry> entries) {
  entries_.reserve(entries.size());
  for (const Entry& entry : entries) set(entry.name, entry.value);
}
Attrs::Attrs(const Attrs&) = default;
Attrs::Attrs(Attrs&&) noexcept = default;
Attrs& Attrs::operator=(const Attrs&) = default;
Attrs& Attrs::operator=(Attrs&&) noexcept = default;
Attrs::~Attrs() = default;

const AttrValue& Attrs::operator[](std::string_view name) const {
  if (const AttrValue* value = find(name)) return *value;
  throw invalid_argument("attr '{}' is missing", name);
}

const AttrValue* Attrs::find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) return &entry.value;
  }
  return nullptr;
}

void Attrs::set(std::string_view name, AttrValue value) {
  const auto place = std::partition_point(entries_.begin(), entries_.end(),
                                          [&](const Entry& entry) { return entry.name < name; });
  if (place != entries_.end() && place->name == name) {
    place->value = std::move(value);
  } else {
    entries_.emplace(place, name, std::move(value));
  }
}

void Attrs::erase(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.name == name; });
}

Attrs Attrs::only(std::initializer_list<std::string_view> names) const {
  Attrs chosen;
  for (const std::string_view name : names) {
    if (const AttrValue* value = find(name)) chosen.set(name, *value);
  }
  return chosen;
}

bool Attrs::operator==(const Attrs& other) const { return entries_ == other.entries_; }

size_t Attrs::hash() const {
  size_t hash = 0;
  for (const Entry& entry : entries_) hash = mix(hash + entry.name.size(), entry.value.hash());
  return hash;
}

}  // namespace brook
