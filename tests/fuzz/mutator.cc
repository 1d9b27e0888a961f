#include "fuzz/mutator.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/errors.h"
#include "graph/op_def.h"
#include "io/little_endian.h"

namespace brook::testing {
namespace {

enum NodeField { kName = 1, kOp = 2, kInput = 3, kAttr = 5 };

bool is_node(const Fields& fields) {
  return op_registry().find(last_value(fields, kOp)) != nullptr;
}

// The stretch of `text` around `at` that holds none of `ends`.
std::string_view stretch_at(std::string_view text, size_t at, std::string_view ends) {
  const size_t begin = at == 0 ? 0 : text.find_last_of(ends, at - 1) + 1;
  return text.substr(begin, text.find_first_of(ends, begin) - begin);
}

}  // namespace

Mutator::Mutator(const FuzzTarget& target, ByteChange change)
    : format_(target.format), change_(change), seeds_(target.seeds()) {}

std::string Mutator::mutate(std::string input, uint32_t number) {
  random_.seed(static_cast<uint32_t>(number * uint64_t{0x9e3779b97f4a7c15} >> 32));
  do {
    Fields fields = format_ == FuzzTarget::Format::kMessage ? split_fields(input) : Fields();
    if (!fields.empty() && !one_in(20)) {
      input = change_message(std::move(fields), {input, seeds_[below(seeds_.size())]});
    } else if (format_ == FuzzTarget::Format::kText && !input.empty() && !one_in(4)) {
      input = change_text(std::move(input));
    } else {
      input = change_bytes(std::move(input));
    }
  } while (one_in(4));
  return input;
}

// A small number, or one near a power of two.
int64_t Mutator::telling_number() {
  if (!one_in(3)) return static_cast<int64_t>(below(one_in(3) ? 28 : 8)) - 2;
  const int bits = one_in(2) ? any_of(std::array{31, 32, 62, 63}) : static_cast<int>(below(64));
  const uint64_t near = (uint64_t{1} << bits) - below(2);
  return static_cast<int64_t>(one_in(4) ? -near : near);
}

std::string Mutator::change_bytes(std::string bytes) {
  if (change_ != nullptr && !one_in(4)) return change_(std::move(bytes));
  const size_t at = below(bytes.size() + 1);
  const size_t choice = below(5);
  if (choice == 0) return bytes.erase(at, one_in(4) ? bytes.size() : 1 + below(8));
  if (choice == 1) return bytes.replace(at, 1, 1, static_cast<char>(random_()));
  if (choice == 2) return bytes.replace(at, 1, varint(telling_number()));
  if (choice == 3) {
    const std::string& seed = seeds_[below(seeds_.size())];
    const size_t from = below(seed.size() + 1);
    return bytes.insert(at, seed, from, 1 + below(16));
  }
  std::string word;
  io::append_little_endian(word, telling_number(), 4);
  return bytes.replace(at / 4 * 4, 4, word);
}

// Replaces a word or a line by a number, or by another of its kind.
std::string Mutator::change_text(std::string text) {
  const std::string_view ends = one_in(3) ? "\n" : " \n,()";
  const std::string& source = one_in(2) ? text : seeds_[below(seeds_.size())];
  const std::string_view old = stretch_at(text, below(text.size()), ends);
  std::string fresh(stretch_at(source, below(source.size()), ends));
  if (!old.empty() && old.find_first_not_of("-.0123456789") == old.npos) {
    fresh = std::to_string(telling_number());
  }
  const size_t at = old.data() - text.data();
  return text.replace(at, one_in(4) ? 0 : old.size(), one_in(8) ? "" : fresh);
}

std::string Mutator::change_value(const Field& field) {
  if (field.type == Field::kVarint) return varint(telling_number());
  std::string bytes = change_bytes(std::string(field.bytes));
  if (field.type != Field::kDelimited) bytes.resize(field.bytes.size());
  return bytes;
}

std::string Mutator::change_message(Fields fields, const Kin& kin) {
  // The larger of two, since a graph's functions are all in one field.
  const size_t one = below(fields.size());
  const size_t other = below(fields.size());
  const size_t place = fields[one].bytes.size() < fields[other].bytes.size() ? other : one;
  Field& field = fields[place];
  Kin twins;
  for (const std::string_view relative : kin) {
    const Kin found = values_of(split_fields(relative), field.number);
    if (!found.empty()) twins.push_back(any_of(found));
  }
  const std::string_view twin = twins.empty() ? field.bytes : any_of(twins);

  Fields inner = field.type == Field::kDelimited ? split_fields(field.bytes) : Fields();
  if (is_node(inner) && one_in(2)) return change_node(std::move(fields), place, twin);
  std::string changed;
  if (!inner.empty() && !one_in(8 + field.bytes.size() / 100)) {
    field.bytes = changed = change_message(std::move(inner), twins);
  } else if (const size_t choice = below(10); choice == 0) {
    fields.erase(fields.begin() + place);
  } else if (choice == 1) {
    changed = varint(telling_number());
    fields.push_back({1 + below(12), changed, one_in(2) ? Field::kVarint : Field::kDelimited});
  } else if (choice == 2) {
    fields.push_back({field.number, twin, field.type});
  } else if (choice < 6) {
    field.bytes = twin;
  } else {
    field.bytes = changed = change_value(field);
  }
  return join_fields(fields);
}

std::string_view Mutator::op_that_takes(size_t inputs) {
  static const std::vector<const OpDef*> all = op_registry().all();
  const OpDef* def = any_of(all);
  for (int tries = 0; tries < 20 && def->inputs.size() != inputs; ++tries) def = any_of(all);
  return def->name;
}

// Changes a graph's edges and ops, which random bytes would seldom do without breaking it. The node
// is `owner[place]`, and `stranger` is a node from anywhere.
std::string Mutator::change_node(Fields owner, size_t place, std::string_view stranger) {
  const Kin siblings = values_of(owner, owner[place].number);
  const auto any_name = [&] { return last_value(split_fields(any_of(siblings)), kName); };
  Fields node = split_fields(owner[place].bytes);
  const Kin inputs = values_of(node, kInput);
  const std::string_view input = inputs.empty() ? any_name() : any_of(inputs);
  std::string source;
  std::string added;
  switch (below(6)) {
    case 0:
      node.push_back({kInput, source = format("^{}", any_name())});
      break;
    case 1:
      std::erase_if(node, [](const Field& field) { return field.number == kAttr; });
      [[fallthrough]];
    case 2:
      std::ranges::find(node, kOp, &Field::number)->bytes = op_that_takes(inputs.size());
      break;
    case 3:
      source = any_name();
      if (one_in(4)) source += ":1";
      break;
    default: {  // Puts a new node before the input.
      Fields fresh = one_in(2) ? split_fields(stranger) : Fields();
      const size_t count = fresh.empty() ? 1 + below(3) : values_of(fresh, kInput).size();
      std::erase_if(fresh, [](const Field& f) { return f.number == kName || f.number == kInput; });
      if (fresh.empty()) fresh.push_back({kOp, op_that_takes(count)});
      fresh.push_back({kName, source = format("n{}", below(1000))});
      for (size_t i = 0; i < count; ++i) fresh.push_back({kInput, one_in(4) ? any_name() : input});
      owner.push_back({owner[place].number, added = join_fields(fresh)});
    }
  }
  for (Field& field : node) {
    const bool is_rewired = !source.empty() && source[0] != '^';
    if (is_rewired && field.number == kInput && field.bytes == input) field.bytes = source;
  }
  const std::string changed = join_fields(node);
  owner[place].bytes = changed;
  return join_fields(owner);
}

}  // namespace brook::testing
