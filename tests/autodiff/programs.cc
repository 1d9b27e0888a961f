#include "autodiff/programs.h"

#include "autodiff/helpers.h"

namespace brook::testing {
namespace {

// `body` gets the iteration and the state, and gives the state.
Tensors repeat(const Operand& count, const Tensors& initial,
               const std::function<Tensors(const Tensor&, const Tensors&)>& body,
               std::vector<PartialShape> invariants = {}) {
  Tensors variables = initial;
  variables.push_back(tensor(0));
  if (!invariants.empty()) invariants.emplace_back();
  variables = while_loop([&](const Tensors& v) { return v.back() < count; },
                         [&](const Tensors& v) {
                           Tensors next = body(v.back(), {v.begin(), v.end() - 1});
                           next.push_back(v.back() + 1);
                           return next;
                         },
                         variables, {.shape_invariants = invariants});
  variables.pop_back();
  return variables;
}

Tensor iterate(const Operand& count, const Tensor& initial,
               const std::function<Tensor(const Tensor&, const Tensor&)>& body) {
  return repeat(count, {initial},
                [&](const Tensor& i, const Tensors& s) { return Tensors{body(i, s[0])}; })[0];
}

using Single = std::function<Tensor(const Tensor& x, const Tensor& w)>;

// Of a vector and a matrix.
Program single(std::string name, const Single& function) {
  return {std::move(name),
          [function](const Tensors& in) { return Tensors{function(in[0], in[1])}; },
          {noise({2}, 1), noise({3, 2}, 2)}};
}

Tensor positive(const Tensor& x) { return reduce_sum(square(x)) > 0; }

void add_loops(std::vector<Program>& all) {
  using T = const Tensor&;
  all.push_back(single("Loop", [](T x, T w) {
    return iterate(3, x, [&](T, T s) { return sin(s) * reduce_sum(w, 0); });
  }));
  all.push_back(single("NoIterations", [](T x, T w) {
    return iterate(0, x, [&](T i, T s) { return s * gather(w, i); });
  }));
  all.push_back(single("StateOverwritten",
                       [](T x, T w) { return iterate(2, x, [&](T, T) { return tanh(w[1]); }); }));
  all.push_back(single("StatesSwap", [](T x, T w) {
    return repeat(3, {x, w[0]},
                  [](T, const Tensors& s) { return Tensors{s[1] * s[0], sin(s[0])}; })[1];
  }));
  all.push_back(single("ShapeGrows", [](T x, T w) {
    return repeat(
        2, {x},
        [&](T, const Tensors& s) { return Tensors{concat({sin(s[0]), s[0] * w[0][0]}, 0)}; },
        {{kUnknown}})[0];
  }));
  all.push_back(single("GathersRows", [](T x, T w) {
    return iterate(4, x, [&](T i, T s) { return sin(s) * gather(w, i % 3); });
  }));
  all.push_back(single("IndexesRows", [](T x, T w) {
    return iterate(3, x, [&](T i, T s) {
      const Tensor at = expand_dims(-1 - i, 0);
      return sin(s) * raw_op("StridedSlice", {w, at, at, {1}}, {{"shrink_axis_mask", 1}})[0];
    });
  }));
  all.push_back(single("NestedLoops", [](T x, T w) {
    return iterate(3, x, [&](T i, T s) {
      return iterate(i, s, [&](T j, T t) { return sin(t + gather(w, j)) * x; });
    });
  }));
}

void add_branches(std::vector<Program>& all) {
  using T = const Tensor&;
  all.push_back(single("Cond", [](T x, T w) {
    return cond(positive(x), [&] { return exp(x) * w[0]; }, [&] { return log(-abs(x)); });
  }));
  all.push_back(single("CondGathersInOneBranch", [](T x, T w) {
    const auto gathered = [&] { return gather(w, 1) * x; };
    const auto plain = [&] { return sin(x); };
    return cond(positive(x), gathered, plain) * cond(positive(x), plain, gathered);
  }));
  all.push_back(single("CaseInLoop", [](T x, T w) {
    return iterate(4, x, [&](T i, T s) {
      return switch_case(i, {[&] { return Tensors{tanh(s)}; }, [&] { return Tensors{s * w[1]}; },
                             [&] { return Tensors{s + cos(x)}; }})[0];
    });
  }));
  all.push_back(single("LoopInCond", [](T x, T w) {
    const auto loop = [&] { return iterate(2, x, [&](T, T s) { return sin(s * w[2]); }); };
    const auto plain = [&] { return x * x; };
    return cond(positive(x), loop, plain) * cond(~positive(x), loop, plain);
  }));
  all.push_back(single("CallInLoop", [](T x, T w) {
    const TracedFunction cell =
        trace([](const Tensors& in) { return Tensors{tanh(in[0] * in[1]), exp(in[0])}; },
              {{DType::kFloat64}, {DType::kFloat64}});
    return iterate(2, x, [&](T i, T s) { return cell({s, gather(w, i)})[0]; });
  }));
  all.push_back(single("CustomGradientInLoop", [](T x, T w) {
    const auto smooth = [](const Tensors& in) -> CustomGradient {
      const Tensor e = exp(in[0]);
      return {{log1p(e)}, [e](const Tensors& dy) { return Tensors{dy[0] * e / (1 + e)}; }};
    };
    return iterate(2, x, [&](T, T s) { return custom_gradient(smooth, {s * w[0]})[0]; });
  }));
}

void add_arrays(std::vector<Program>& all) {
  using T = const Tensor&;
  all.push_back(single(
      "Scan", [](T x, T w) { return scan([](T s, T row) { return tanh(s * row + s); }, w, x); }));
  all.push_back(single("ScanInReverse", [](T x, T w) {
    return scan([](T s, T row) { return sin(s) + row; }, w, x, Direction::kReverse);
  }));
  all.push_back(single("NestedMaps", [](T x, T w) {
    return map_fn([&](T row) { return map_fn([&](T one) { return sin(one * x); }, row); }, w);
  }));
  all.push_back(single("T10_ArrayReadsItsOwnWrites", [](T x, T w) {
    const TensorArray first = TensorArray(DType::kFloat64, 1, {.dynamic_size = true}).write(0, x);
    const Tensor flow = iterate(3, first.flow(), [&](T i, T s) {
      const TensorArray array = first.with_flow(s);
      return array.write(array.size(), sin(array.read(i)) * array.read(0) + gather(w, i)).flow();
    });
    return first.with_flow(flow).stack();
  }));
  all.push_back(single("T10_ArrayUnstackGatherScatterSplitConcat", [](T x, T w) {
    const TensorArray rows =
        TensorArray(DType::kFloat64, 3).unstack(w).scatter({1}, expand_dims(x, 0));
    const TensorArray pieces =
        TensorArray(DType::kFloat64, 2).split(sin(rows.gather({2, 1, 2})), {1, 2});
    return pieces.concat() * pieces.read(0);
  }));
}

}  // namespace

const std::vector<Program>& programs() {
  static const std::vector<Program> all = [] {
    std::vector<Program> made;
    add_loops(made);
    add_branches(made);
    add_arrays(made);
    return made;
  }();
  return all;
}

}  // namespace brook::testing
