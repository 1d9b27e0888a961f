#pragma once

namespace brook::compile {

// Which of the optional passes run. Only those from `simplify` on may change how a result rounds.
struct Options {
  bool inline_calls = true;
  bool drop_identities = true;
  bool fold_constants = true;
  bool merge_duplicates = true;
  bool delay_updates = true;
  bool drop_unused = true;
  bool fold_variables = true;
  bool bind_variables = true;
  bool infer_shapes = true;  // A part of `fold_constants`.
  bool simplify = true;
  bool absorb_padding = true;
  bool hoist_strides = true;
  bool hoist_products = true;
  bool fuse_products = true;
  bool fuse_maps = true;
  bool fuse_separable = true;
};

}  // namespace brook::compile
