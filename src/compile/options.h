#pragma once

namespace brook::compile {

// Which of the optional passes run. None of them changes a result.
struct Options {
  bool inline_calls = true;
  bool drop_identities = true;
  bool fold_constants = true;
  bool merge_duplicates = true;
  bool delay_updates = true;
  bool drop_unused = true;
  bool fold_variables = true;
};

}  // namespace brook::compile
