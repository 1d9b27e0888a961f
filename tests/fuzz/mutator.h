#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/target.h"
#include "fuzz/wire.h"

namespace brook::testing {

// Makes small changes that mostly leave an input well formed, so that it gets past the parser. The
// seeds are its dictionary.
class Mutator {
 public:
  // Changes bytes blindly, in place of the mutator's own simple way.
  using ByteChange = std::string (*)(std::string bytes);

  explicit Mutator(const FuzzTarget& target, ByteChange change = nullptr);

  const Seeds& seeds() const { return seeds_; }
  // The same for the same `number`.
  std::string mutate(std::string input, uint32_t number);

 private:
  // Values that stand at the same place as the one being changed, in this input or in a seed.
  using Kin = std::vector<std::string_view>;

  std::string change_bytes(std::string bytes);
  std::string change_text(std::string text);
  std::string change_message(Fields fields, const Kin& kin);
  std::string change_value(const Field& field);
  std::string change_node(Fields owner, size_t place, std::string_view stranger);
  std::string_view op_that_takes(size_t inputs);
  int64_t telling_number();

  size_t below(size_t count) { return random_() % count; }
  bool one_in(size_t count) { return below(count) == 0; }
  template <class Items>
  typename Items::value_type any_of(const Items& items) {
    return items[below(items.size())];
  }

  FuzzTarget::Format format_;
  ByteChange change_;
  Seeds seeds_;
  std::minstd_rand random_;
};

}  // namespace brook::testing
