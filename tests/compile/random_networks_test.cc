// Random float32 networks of products, convolutions, elementwise ops, sums and recurrent loops.
// With any choice of passes and threads they must give what they give with none, as their batch
// size and their weights change.

#include <random>

#include "core/errors.h"
#include "runtime/profile.h"
#include "support/graphs.h"

namespace brook::testing {
namespace {

using compile::Options;
using Ints = std::vector<int64_t>;

constexpr DType kFloat = DType::kFloat32;
constexpr bool Options::* kPasses[] = {
    &Options::bind_variables,  &Options::infer_shapes,   &Options::simplify,
    &Options::absorb_padding,  &Options::hoist_products, &Options::fuse_products,
    &Options::fuse_maps,       &Options::hoist_strides,  &Options::fold_constants,
    &Options::fold_variables,  &Options::drop_unused,    &Options::inline_calls,
    &Options::drop_identities, &Options::fuse_separable};

Options passes_from(uint32_t bits) {
  Options options;
  for (size_t i = 0; i < std::size(kPasses); ++i) options.*kPasses[i] = (bits >> i & 1) != 0;
  return options;
}

// Every layer maps an image to an image of the same height and width.
class Network {
 public:
  explicit Network(uint32_t seed) : random_(seed) {
    height_ = 1 + below(6);
    width_ = below(4) == 0 ? 40 : 2 + 2 * below(4);
    images_.push_back({input, any_channels()});
    for (int layers = 3 + below(12); layers > 0; --layers) images_.push_back(layer());
    fetches.push_back(below(3) == 0 ? sampled(images_.back()) : images_.back().value);
    if (below(4) == 0) fetches.push_back(sampled(pick()));
    if (below(2) == 0) fetches.push_back(pick().value);
  }

  Shape input_shape(int64_t batch) const { return {batch, height_, width_, images_[0].channels}; }

  TestGraph g;
  const Output input = g.placeholder(kFloat);
  Outputs fetches;
  Outputs initializers;
  Outputs updates;

 private:
  struct Image {
    Output value;
    int64_t channels;
  };

  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }
  int64_t any_channels() { return one_of({1, 3, 8, 17, 32}); }
  Image pick() { return below(4) == 0 ? images_[below(images_.size())] : images_.back(); }
  Output ints(const Ints& items) { return g.constant(cast(tensor(items), DType::kInt32)); }
  Output pairs(const Ints& items) { return g.add("Reshape", {ints(items), ints({-1, 2})}); }

  Output weights(const Shape& shape, double low = -0.3) {
    const Output value = g.constant(random_tensor(kFloat, shape, {random_(), low, low + 0.6}));
    if (below(2) == 0) return value;
    const Output handle = g.resource_variable(kFloat);
    initializers.push_back(g.add("AssignVariableOp", {handle, value}));
    updates.push_back(g.add("AssignAddVariableOp", {handle, g.add("Square", {value})}));
    return g.add("ReadVariableOp", {handle}, {{"dtype", kFloat}});
  }

  // Something that broadcasts to `x`.
  Output operand(const Image& x, double low = -0.3) {
    const int64_t c = x.channels;
    const Image other = images_[below(images_.size())];
    if (low < 0 && other.channels == c && below(2) == 0) return other.value;
    return weights(one_of<Shape>({{},
                                  {c},
                                  {c},
                                  {1, 1, 1, c},
                                  {width_, c},
                                  {height_, 1, c},
                                  {width_, 1},
                                  {height_, width_, c}}),
                   low);
  }

  Image layer() {
    const Image x = pick();
    const auto alike = [&](Output value) { return Image{value, x.channels}; };
    switch (below(13)) {
      case 0:
      case 1:
        return convolution(x);
      case 2:
        return below(2) == 0 ? dilated(x) : recurrent(x);
      case 3:
        return dense(x);
      case 4:
        return alike(g.add("BiasAdd", {x.value, weights({x.channels})}));
      case 5:
        return alike(g.add(one_of({"Relu", "Relu6", "Tanh", "Sigmoid", "LeakyRelu"}), {x.value}));
      case 6:
        return alike(g.add("RealDiv", {x.value, operand(x, 0.8)}));
      case 7:
        return alike(g.add("FusedBatchNormV3",
                           {x.value, weights({x.channels}), weights({x.channels}),
                            weights({x.channels}), weights({x.channels}, 0.5)},
                           {{"is_training", false}}));
      case 8:
        return alike(with_sums(x));
      case 9: {
        const Output chosen = g.add("Greater", {input_like(x), operand(x)});
        return alike(g.add("SelectV2", {chosen, x.value, g.add("AddN", {x.value, x.value})}));
      }
      default: {
        const Outputs operands =
            below(3) == 0 ? Outputs{operand(x), x.value} : Outputs{x.value, operand(x)};
        return alike(g.add(one_of({"AddV2", "AddV2", "Mul", "Sub", "Maximum"}), operands));
      }
    }
  }

  // Free of rounding errors, which could tip a comparison.
  Output input_like(const Image& x) {
    return g.add("Max", {input, ints({-1})}, {{"keep_dims", true}}, {x.value});
  }

  Output convolve(const std::string& op, Output x, Output filter, const char* padding) {
    return g.add(op, {x, filter}, {{"strides", Ints{1, 1, 1, 1}}, {"padding", padding}});
  }

  Image convolution(const Image& x) {
    const bool is_depthwise = below(3) == 0;
    const std::string op = is_depthwise ? "DepthwiseConv2dNative" : "Conv2D";
    const int64_t outputs = is_depthwise ? 1 + below(2) : any_channels();
    const int64_t size = one_of({1, 1, 2, 3, 3});
    const Output filter = weights({size, size, x.channels, outputs});
    const Output padded =
        g.add("Pad", {x.value, pairs({0, 0, size - 1, 0, (size - 1) / 2, size / 2, 0, 0})});
    return {below(2) == 0 ? convolve(op, x.value, filter, "SAME")
                          : convolve(op, padded, filter, "VALID"),
            is_depthwise ? x.channels * outputs : outputs};
  }

  // Reads only some of the pixels.
  Output sampled(const Image& x) {
    return g.add(
        "Conv2D", {x.value, weights({1, 1, x.channels, 3})},
        {{"strides", Ints{1, 2, one_of({1, 2, 3}), 1}}, {"padding", one_of({"SAME", "VALID"})}});
  }

  // By 2 along the width, as a convolution in one dimension or in two.
  Image dilated(const Image& x) {
    const Output filter = weights({1, 3, x.channels, x.channels});
    const bool is_1d = below(2) == 0;
    const auto per_axis = [&](const Ints& items) {
      return Ints(items.begin() + (is_1d ? std::ssize(items) / 2 : 0), items.end());
    };
    const Output block = ints(per_axis({1, 2}));
    Output y = is_1d ? g.add("Reshape", {x.value, ints({-1, width_, x.channels})}) : x.value;
    y = g.add("SpaceToBatchND", {y, block, pairs(per_axis({0, 0, 2, 4}))});
    if (is_1d) y = g.add("ExpandDims", {y, g.constant(tensor(1))});
    y = convolve("Conv2D", y, filter, "VALID");
    if (is_1d) y = g.add("Squeeze", {y}, {{"squeeze_dims", Ints{1}}});
    y = g.add("BatchToSpaceND", {y, block, pairs(per_axis({0, 0, 0, 2}))});
    return {g.add("Reshape", {y, g.add("Shape", {x.value})}), x.channels};
  }

  Image dense(const Image& x) {
    const int64_t outputs = any_channels();
    const bool flips = below(3) == 0;
    Output w = weights(flips ? Shape{outputs, x.channels} : Shape{x.channels, outputs});
    if (below(3) == 0) {
      const char* equation = flips ? "abcd,ed->abce" : "...d,de->...e";
      return {g.add("Einsum", {x.value, w}, {{"equation", equation}}), outputs};
    }
    if (below(2) == 0) return {g.add("BatchMatMulV2", {x.value, w}, {{"adj_y", flips}}), outputs};
    const Output rows = g.add("Reshape", {x.value, ints({-1, x.channels})});
    const Output columns = g.add("Transpose", {rows, ints({1, 0})});
    const Output y = g.add("MatMul", {columns, w}, {{"transpose_a", true}, {"transpose_b", flips}});
    return {g.add("Reshape", {y, ints({-1, height_, width_, outputs})}), outputs};
  }

  // Row sums in the middle of a pass, and column sums at its end.
  Output with_sums(const Image& x) {
    const Attrs keep = {{"keep_dims", true}};
    const Output square = g.add("Square", {x.value});
    Output mean = g.add(one_of({"Mean", "Sum"}), {square, ints({one_of({-1, 3})})}, keep);
    if (below(2) == 0) mean = g.add("Tile", {mean, ints({1, 1, 1, x.channels})});
    const Output one = g.constant(tensor(1.F));
    const Output y = g.add("Mul", {x.value, g.add("Rsqrt", {g.add("AddV2", {mean, one})})});
    const Output total = g.add("Sum", {square, ints({0, 1, 2})}, keep);
    fetches.push_back(below(2) == 0 ? g.add("BiasAddGrad", {square})
                                    : g.add("Reshape", {total, ints({x.channels})}));
    return y;
  }

  // Over the height, with everything else as the batch.
  Image recurrent(const Image& x) {
    const int64_t c = x.channels;
    const Attrs element = {{"element_dtype", kFloat}};
    const Output shape = ints({-1, c});
    const Output steps = g.add("Reshape", {x.value, ints({height_, -1, c})});
    const Output list = g.add("TensorListFromTensor", {steps, shape});
    const auto condition = [&](TestGraph& f, const Outputs& v) {
      return Outputs{f.add("Less", {v[0], f.constant(tensor(static_cast<int>(height_)), {v[0]})})};
    };
    const auto body = [&](TestGraph& f, const Outputs& v) {
      const Output item = f.add("TensorListGetItem", {v[3], v[0], v[4]}, element);
      const Output sum =
          f.add("AddV2", {f.add("MatMul", {item, v[5]}), f.add("MatMul", {v[1], v[5]})});
      const Output state = f.add("Tanh", {sum});
      return Outputs{f.add("AddV2", {v[0], f.constant(tensor(1), {v[0]})}), state,
                     f.add("TensorListSetItem", {v[2], v[0], state})};
    };
    const Output zero = g.constant(tensor(0));
    const Output first = g.add("TensorListGetItem", {list, zero, shape}, element);
    const Output states =
        g.loop({zero, first, list}, {list, shape, weights({c, c})}, condition, body)[2];
    const Output stacked = g.add("TensorListStack", {states, shape}, element);
    return {g.add("Reshape", {stacked, g.add("Shape", {x.value})}), c};
  }

  std::mt19937 random_;
  int64_t height_;
  int64_t width_;
  std::vector<Image> images_;
};

using Results = std::vector<Tensor>;

// The results of runs with two batch sizes, between which the weights change.
Results history(Network& network, const SessionOptions& options) {
  Session session(network.g.graph, options);
  run(session, {}, {}, network.initializers);
  Results all;
  for (const int batch : {3, 1, 0, 3, 0, 3}) {
    if (batch == 0) {
      run(session, {}, {}, network.updates);
      continue;
    }
    const Feeds feeds = {{network.input, random_tensor(kFloat, network.input_shape(batch))}};
    for (const Tensor& y : run(session, network.fetches, feeds)) all.push_back(y);
  }
  return all;
}

// The steps that the first run took.
std::vector<std::string> steps_of(Network& network, const Options& options) {
  Session session(network.g.graph, {.passes = options});
  run(session, {}, {}, network.initializers);
  Profile profile;
  run(session, network.fetches, {{network.input, random_tensor(kFloat, network.input_shape(2))}},
      {}, {.profile = &profile});
  std::vector<std::string> steps;
  for (const Profile::Entry& entry : profile.entries()) steps.push_back(entry.op + entry.shapes);
  return steps;
}

TEST(RandomNetworks, GiveTheSameWithAnyPassesAndThreads) {
  for (uint32_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(format("seed {}", seed));
    Network network(seed);
    const Results expected = history(network, {.threads = 1, .passes = passes_from(0)});
    const Results all = history(network, {.threads = 1});
    const Results threaded = history(network, {.threads = 3});
    const Results some = history(network, {.passes = passes_from(std::mt19937(seed)())});
    for (size_t i = 0; i < expected.size(); ++i) {
      expect_close(all[i], expected[i], 1e-4);
      expect_close(some[i], expected[i], 1e-4);
      expect_close(threaded[i], all[i], 0);
    }
  }
}

TEST(RandomNetworks, ReachEveryPassThatRewritesArithmetic) {
  for (int pass = 0; pass < 8; ++pass) {
    int changed = 0;
    for (uint32_t seed = 0; seed < 150 && changed < 10; ++seed) {
      Network network(seed);
      changed += steps_of(network, {}) != steps_of(network, passes_from(~(1U << pass))) ? 1 : 0;
    }
    EXPECT_EQ(changed, 10) << "pass " << pass;
  }
}

}  // namespace
}  // namespace brook::testing
