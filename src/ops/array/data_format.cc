// Ops that translate axes and per-axis values between two layouts, such as "NHWC" and "NCHW".

#include "compute/rows.h"
#include "ops/array/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

struct Formats {
  explicit Formats(const Attrs& attrs)
      : source(attrs["src_format"].as_string()), target(attrs["dst_format"].as_string()) {
    const auto is_unique = [&](char letter) { return std::ranges::count(source, letter) == 1; };
    if (source.size() < 4 || source.size() > 5 || !std::ranges::all_of(source, is_unique) ||
        !std::ranges::is_permutation(source, target)) {
      throw invalid_argument(
          "src_format and dst_format must be orders of the same 4 or 5 letters, got '{}' and '{}'",
          source, target);
    }
  }

  std::string source;
  std::string target;
};

// The place in `to` of each letter of `from`.
Dims places(const std::string& from, const std::string& to) {
  Dims result;
  for (const char letter : from) result.push_back(static_cast<int64_t>(to.find(letter)));
  return result;
}

struct DimMapKernel : Formats {
  using Formats::Formats;
  void operator()(KernelContext& c) const {
    const Dims moved = places(source, target);
    Dims axes = c.input(0).to_dims();
    for (int64_t& axis : axes) axis = moved[normalize_axis(axis, moved.size())];
    c.set_output(0, Value::integers(c.output_dtype(0), axes, c.input(0).shape()));
  }
};

// The input has a row for each axis, or for each spatial one.
struct VecPermuteKernel : Formats {
  using Formats::Formats;
  void operator()(KernelContext& c) const {
    const Value& x = c.input(0);
    std::string from = source;
    std::string to = target;
    if (x.rank() > 0 && x.dim(0) == std::ssize(source) - 2) {
      for (std::string* format : {&from, &to}) {
        std::erase_if(*format, [](char letter) { return letter == 'N' || letter == 'C'; });
      }
    }
    if (x.shape() != Shape{std::ssize(from)} && x.shape() != Shape{std::ssize(from), 2}) {
      throw invalid_argument(
          "x must have a value or a pair for each axis of '{}', or each spatial one, got shape {}",
          source, x.shape());
    }
    compute::gather_rows(c.allocate_output(0, x.shape()), x, places(to, from),
                         {.width = x.size() / x.dim(0)});
  }
};

}  // namespace

void register_data_format_ops(OpRegistry& registry) {
  const auto add = [&](std::string_view name) {
    return registry.add(name)
        .input("x: T")
        .output("y: T")
        .attr("T: {int32, int64} = int32")
        .attr("src_format: string = 'NHWC'")
        .attr("dst_format: string = 'NCHW'")
        .shape(unchanged_shape)
        .not_differentiable();
  };
  add("DataFormatDimMap").kernel<DimMapKernel>();
  add("DataFormatVecPermute").kernel<VecPermuteKernel>();
}

}  // namespace brook::ops
