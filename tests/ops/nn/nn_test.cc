#include "brook/nn.h"

#include <algorithm>
#include <numeric>

#include "support/testing.h"

namespace brook::testing {
namespace {

struct Geometry {
  Shape input;
  Shape filter;
  int64_t stride;
  int64_t dilation;
  Padding padding;
};

// Calls `visit(output, input, weight)` with the flat indices of each product of a 2-D convolution.
Shape for_each_product(const Geometry& g,
                       const std::function<void(int64_t, int64_t, int64_t)>& visit) {
  Shape out = {g.input[0], 0, 0, g.filter[3]};
  int64_t before[2] = {};
  for (const int i : {0, 1}) {
    const int64_t span = (g.filter[i] - 1) * g.dilation + 1;
    out[i + 1] = (g.input[i + 1] - (g.padding == Padding::kSame ? 1 : span)) / g.stride + 1;
    before[i] = std::max<int64_t>(0, (out[i + 1] - 1) * g.stride + span - g.input[i + 1]) / 2;
  }
  const int64_t per_group = g.filter[3] / (g.input[3] / g.filter[2]);
  for (int64_t o = 0; o < out.num_elements(); ++o) {
    const int64_t pixel = o / out[3];
    for (int64_t w = o % out[3]; w < g.filter.num_elements(); w += out[3]) {
      const int64_t tap = w / out[3] / g.filter[2];
      const int64_t y =
          pixel / out[2] % out[1] * g.stride + tap / g.filter[1] * g.dilation - before[0];
      const int64_t x = pixel % out[2] * g.stride + tap % g.filter[1] * g.dilation - before[1];
      if (y < 0 || y >= g.input[1] || x < 0 || x >= g.input[2]) continue;
      const int64_t channel = o % out[3] / per_group * g.filter[2] + w / out[3] % g.filter[2];
      visit(o, ((pixel / out[2] / out[1] * g.input[1] + y) * g.input[2] + x) * g.input[3] + channel,
            w);
    }
  }
  return out;
}

TEST(Convolution, MatchesNaiveLoopsInBothLayoutsAndTransposed) {
  const Geometry geometries[] = {{{2, 6, 7, 3}, {3, 2, 3, 5}, 1, 1, Padding::kSame},
                                 {{1, 7, 8, 2}, {3, 3, 2, 17}, 2, 1, Padding::kValid},
                                 {{1, 7, 6, 4}, {2, 3, 2, 6}, 2, 3, Padding::kSame},
                                 {{2, 5, 9, 19}, {3, 3, 1, 38}, 1, 2, Padding::kSame}};
  for (const Geometry& g : geometries) {
    const Shape out = for_each_product(g, [](int64_t, int64_t, int64_t) {});
    const Tensor x = random_tensor(DType::kFloat32, g.input);
    const Tensor w = random_tensor(DType::kFloat32, g.filter, {.seed = 2});
    const Tensor dy = random_tensor(DType::kFloat32, out, {.seed = 3});
    std::vector<float> y(dy.size());
    std::vector<float> dx(x.size());
    for_each_product(g, [&](int64_t o, int64_t i, int64_t k) {
      y[o] += x.values<float>()[i] * w.values<float>()[k];
      dx[i] += dy.values<float>()[o] * w.values<float>()[k];
    });
    ConvOptions options = {{g.stride}, g.padding, {g.dilation}};
    expect_close(conv2d(x, w, options), tensor(y, out));
    expect_close(conv2d_transpose(dy, w, g.input, options), tensor(dx, g.input));
    options.channels_first = true;
    expect_close(conv2d(transpose(x, {0, 3, 1, 2}), w, options),
                 transpose(tensor(y, out), {0, 3, 1, 2}));
  }
}

TEST(Convolution, WorksInOneAndThreeDimensions) {
  const Tensor x = tensor({1.F, 2.F, 4.F}, {1, 3, 1});
  const Tensor w = tensor({1.F, 10.F}, {2, 1, 1});
  expect_close(conv1d(x, w), tensor({21.F, 42.F}, {1, 2, 1}));
  expect_close(conv1d_transpose(x, w, {1, 4, 1}), tensor({1.F, 12.F, 24.F, 40.F}, {1, 4, 1}));
  expect_close(conv3d(reshape(x, {1, 3, 1, 1, 1}), reshape(w, {2, 1, 1, 1, 1})),
               tensor({21.F, 42.F}, {1, 2, 1, 1, 1}));
  expect_error(StatusCode::kInvalidArgument, "channels", [&] { conv1d(x, ones({1, 2, 1})); });
}

TEST(Pooling, LeavesPaddingOut) {
  const Tensor x = tensor({-1.F, -2.F, -3.F, -4.F, -5.F, -6.F}, {1, 2, 3, 1});
  expect_close(max_pool(x, {2, 2}, {.padding = Padding::kSame}),
               tensor({-1.F, -3.F}, {1, 1, 2, 1}));
  expect_close(avg_pool(x, {2, 2}, {.padding = Padding::kSame}),
               tensor({-3.F, -4.5F}, {1, 1, 2, 1}));
  const Attrs attrs = {{"strides", {1, 2, 2, 1}}, {"rates", {1, 1, 1, 1}}, {"padding", "SAME"}};
  expect_close(run_op("Dilation2D", {x, tensor({0.F, 9.F, 0.F, 0.F}, {2, 2, 1})}, attrs),
               tensor({7.F, -3.F}, {1, 1, 2, 1}));
}

TEST(Pooling, WithArgmaxKeepsChannelsApart) {
  const Tensor x = tensor({89, 73, -109}, {1, 1, 1, 3});
  const Attrs attrs = {{"ksize", {1, 1, 1, 3}}, {"strides", {1, 1, 1, 3}}, {"padding", "SAME"}};
  expect_close(run_op("MaxPoolWithArgmax", {x}, attrs), x);
  expect_close(run_op("MaxPool", {x}, attrs), tensor({89}, {1, 1, 1, 1}));
}

TEST(Normalization, FusedOpsMatchTheirFormulas) {
  const Tensor x = random_tensor(DType::kFloat32, {2, 3, 2, 19});
  const Tensor scale = random_tensor(DType::kFloat32, {19}, {.seed = 2});
  const auto [mean, variance] = moments(x, {0, 1, 2});
  expect_close(run_op("FusedBatchNormV3", {x, scale, -scale, zeros({0}), zeros({0})}),
               batch_normalization(x, mean, variance, -scale, scale, 1e-4));
  expect_close(run_op("BatchNormWithGlobalNormalization", {x, mean, variance, scale, scale},
                      {{"variance_epsilon", 1e-3}, {"scale_after_normalization", false}}),
               batch_normalization(x, mean, variance, scale, 1));
  const Tensor pixel = tensor({1.F, 2.F, 3.F}, {1, 1, 1, 3});
  for (const float beta : {0.5F, 0.75F, 2.F}) {
    expect_close(local_response_normalization(pixel, {.depth_radius = 1, .alpha = 2, .beta = beta}),
                 pixel / pow(tensor({11.F, 29.F, 27.F}), beta));
  }
  expect_close(l2_normalize(tensor({3.F, 4.F})), tensor({0.6F, 0.8F}));
}

TEST(Ranking, TopKIsTheStartOfAStableSort) {
  const Tensor x = random_tensor(DType::kInt32, {300}, {.low = -20, .high = 20});
  std::vector<int> order(300);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int i) { return x.values<int>()[i]; });
  for (const DType dtype : {DType::kInt8, DType::kFloat16, DType::kFloat64}) {
    for (const int k : {0, 1, 17, 300}) {
      const std::vector<Tensor> top = run_op_all("TopKV2", {cast(x, dtype), k});
      expect_close(top[1], slice(tensor(order), {0}, {k}));
      expect_close(top[0], cast(gather(x, top[1]), dtype));
      const Tensor unsorted = run_op_all("TopKV2", {cast(x, dtype), k}, {{"sorted", false}})[1];
      expect_close(top_k(unsorted, k).values, top_k(top[1], k).values);
    }
  }
  expect_close(run_op("NthElement", {x, 289}), x[order[10]]);
  expect_close(top_k(tensor({-0.F, 0.F, kNaN, kInfinity}), 4).indices, tensor({2, 3, 0, 1}));
  expect_error(StatusCode::kInvalidArgument, "k must be", [&] { top_k(x, 301); });
}

TEST(Ranking, InTopKAcceptsTiesButNotNaN) {
  const Tensor scores = tensor({1.F, 1.F, 1.F, 2.F, kNaN, 2.F, 1.F, 2.F}, {4, 2});
  expect_close(in_top_k(tensor({1, 0, 1, 2}), scores, 1), tensor({true, false, false, false}));
}

TEST(Lstm, MatchesALoopOfOrdinaryOps) {
  const auto random = [](const Shape& shape, uint64_t seed) {
    return random_tensor(DType::kFloat32, shape, {.seed = seed});
  };
  const Tensor x = random({4, 2, 3}, 1);
  const Tensor w = random({8, 20}, 2);
  const Tensor b = random({20}, 3);
  const Tensor peep = random({3, 5}, 4);
  for (const bool is_v2 : {false, true}) {
    Tensor c = random({2, 5}, 5);
    Tensor h = random({2, 5}, 6);
    const Tensor hs = run_op_all(is_v2 ? "BlockLSTMV2" : "BlockLSTM",
                                 {3, x, c, h, w, peep[0], peep[1], peep[2], b},
                                 {{"use_peephole", true}, {"cell_clip", 0.5}})[6];
    for (int t = 0; t < 3; ++t) {
      const std::vector<Tensor> g = split(matmul(concat({x[t], h}, 1), w) + b, 4, 1);
      const Tensor kept = c * sigmoid((is_v2 ? g[1] : g[2] + 1) + c * peep[1]);
      c = clip_by_value(kept + sigmoid(g[0] + c * peep[0]) * tanh(g[is_v2 ? 2 : 1]), -0.5, 0.5);
      h = sigmoid(g[3] + c * peep[2]) * tanh(c);
      expect_close(hs[t], h);
    }
    expect_close(hs[3], zeros_like(h));
  }
}

}  // namespace
}  // namespace brook::testing
