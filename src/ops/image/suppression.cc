// Non-max suppression: takes boxes from the best score down, unless they overlap one already taken.

#include <cmath>
#include <limits>
#include <queue>

#include "compute/cast.h"
#include "ops/image/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

struct Candidate {
  int32_t index;
  float score;
  size_t compared = 0;  // With how many of the taken boxes.

  bool operator<(const Candidate& other) const {
    return score != other.score ? score < other.score : index > other.index;
  }
};

struct Rule {
  int64_t limit;
  float max_overlap;
  float min_score;
  float sigma;  // If positive, an overlap lowers a box's score instead of removing the box.
};

// A box is two opposite corners, (y, x) each.
float intersection_over_union(const float* a, const float* b) {
  float shared = 1;
  for (const int i : {0, 1}) {
    const float low = std::max(std::min(a[i], a[i + 2]), std::min(b[i], b[i + 2]));
    const float high = std::min(std::max(a[i], a[i + 2]), std::max(b[i], b[i + 2]));
    if (high <= low) return 0;
    shared *= high - low;
  }
  const auto area = [](const float* box) {
    return std::abs((box[2] - box[0]) * (box[3] - box[1]));
  };
  return shared / (area(a) + area(b) - shared);
}

std::vector<Candidate> suppress(std::span<const float> scores, const Rule& rule,
                                FunctionRef<float(int64_t, int64_t)> overlap) {
  std::vector<Candidate> eligible;
  for (int32_t i = 0; i < std::ssize(scores); ++i) {
    if (scores[i] > rule.min_score) eligible.push_back({i, scores[i]});
  }
  std::priority_queue queue(std::less<>(), std::move(eligible));
  std::vector<Candidate> taken;
  while (std::ssize(taken) < rule.limit && !queue.empty()) {
    Candidate next = queue.top();
    queue.pop();
    const float original = next.score;
    for (size_t i = taken.size(); i > next.compared && next.score > rule.min_score; --i) {
      const float amount = overlap(next.index, taken[i - 1].index);
      if (rule.sigma > 0) {
        next.score *= std::exp(-0.5F / rule.sigma * amount * amount);
      } else if (amount > rule.max_overlap) {
        next.score = rule.min_score;
      }
    }
    next.compared = taken.size();
    if (next.score == original) {
      taken.push_back(next);
    } else if (next.score > rule.min_score) {
      queue.push(next);
    }
  }
  return taken;
}

// Each version adds an input to those of the one before.
Rule read_rule(const KernelContext& c) {
  const auto input_or = [&](int i, std::string_view name, float otherwise) {
    return i < c.num_inputs() ? static_cast<float>(scalar_double(c.input(i), name)) : otherwise;
  };
  const AttrValue* threshold = c.attrs().find("iou_threshold");
  const Rule rule{scalar_int(c.input(2), "max_output_size"),
                  input_or(3, "iou_threshold", threshold != nullptr ? threshold->as_float() : 0),
                  input_or(4, "score_threshold", std::numeric_limits<float>::lowest()),
                  input_or(5, "soft_nms_sigma", 0)};
  if (rule.limit < 0 || !(rule.sigma >= 0)) {
    throw invalid_argument("max_output_size and soft_nms_sigma must not be negative, got {} and {}",
                           rule.limit, rule.sigma);
  }
  require_rank(c.input(1), 1, "scores");
  return rule;
}

bool pads(const Attrs& attrs) {
  const AttrValue* pad = attrs.find("pad_to_max_output_size");
  return pad != nullptr && pad->as_bool();
}

void suppression_shape(ShapeContext& c) {
  const int64_t size = pads(c.attrs()) ? constant_size(c, 2) : kUnknown;
  c.set_output(0, {size});
  if (c.num_outputs() == 3) c.set_output(1, {size});
  if (c.num_outputs() > 1) c.set_output(c.num_outputs() - 1, {});
}

void write_taken(KernelContext& c, const Rule& rule, const std::vector<Candidate>& taken) {
  const Shape shape{pads(c.attrs()) ? rule.limit : std::ssize(taken)};
  Value indices = Value::zeros(DType::kInt32, shape);
  Value scores = Value::zeros(DType::kFloat32, shape);
  for (size_t i = 0; i < taken.size(); ++i) {
    indices.mutable_data<int32_t>()[i] = taken[i].index;
    scores.mutable_data<float>()[i] = taken[i].score;
  }
  c.set_output(0, indices);
  if (c.num_outputs() == 3) c.set_output(1, compute::cast(scores, c.output_dtype(1)));
  if (c.num_outputs() > 1) {
    c.set_output(c.num_outputs() - 1, Value::scalar(static_cast<int32_t>(taken.size())));
  }
}

void require_iou_threshold(const Rule& rule) {
  if (!(rule.max_overlap >= 0 && rule.max_overlap <= 1)) {
    throw invalid_argument("iou_threshold must be in [0, 1], got {}", rule.max_overlap);
  }
}

void suppress_boxes(KernelContext& c) {
  const Rule rule = read_rule(c);
  require_iou_threshold(rule);
  const Value boxes = compute::cast(c.input(0), DType::kFloat32);
  const Value scores = compute::cast(c.input(1), DType::kFloat32);
  if (boxes.shape() != Shape{scores.size(), 4}) {
    throw invalid_argument("boxes must have shape [{},4], got {}", scores.size(), boxes.shape());
  }
  write_taken(c, rule, suppress(scores.elements<float>(), rule, [&](int64_t i, int64_t j) {
                return intersection_over_union(boxes.data<float>() + 4 * i,
                                               boxes.data<float>() + 4 * j);
              }));
}

void suppress_by_overlaps(KernelContext& c) {
  const Rule rule = read_rule(c);
  const Value& overlaps = c.input(0);
  const int64_t n = c.input(1).size();
  if (overlaps.shape() != Shape{n, n}) {
    throw invalid_argument("overlaps must have shape [{},{}], got {}", n, n, overlaps.shape());
  }
  write_taken(c, rule, suppress(c.input(1).elements<float>(), rule, [&](int64_t i, int64_t j) {
                return overlaps.data<float>()[i * n + j];
              }));
}

struct Detection {
  const float* box;
  float score;
  int64_t label;
};

// What is left of each class in one image, best first.
std::vector<Detection> detect(const Value& boxes, const Value& scores, int64_t image,
                              const Rule& rule) {
  if (scores.size() == 0) return {};
  const int64_t count = scores.dim(1);
  std::vector<Detection> detections;
  std::vector<float> column(count);
  for (int64_t label = 0; label < scores.dim(2); ++label) {
    const auto box = [&](int64_t i) {
      return boxes.data<float>() + 4 * ((image * count + i) * boxes.dim(2) + label % boxes.dim(2));
    };
    for (int64_t i = 0; i < count; ++i) {
      column[i] = scores.data<float>()[(image * count + i) * scores.dim(2) + label];
    }
    const auto overlap = [&](int64_t i, int64_t j) {
      return intersection_over_union(box(i), box(j));
    };
    for (const Candidate& taken : suppress(column, rule, overlap)) {
      detections.push_back({box(taken.index), taken.score, label});
    }
  }
  std::ranges::stable_sort(detections, std::greater(), &Detection::score);
  return detections;
}

void combined_shape(ShapeContext& c) {
  const int64_t batch = c.input(0).with_rank(4).dim(0);
  const int64_t size = c.attrs()["pad_per_class"].as_bool() ? kUnknown : constant_size(c, 3);
  c.set_output(0, {batch, size, 4});
  for (const int i : {1, 2}) c.set_output(i, {batch, size});
  c.set_output(3, {batch});
}

void suppress_each_class(KernelContext& c) {
  const Value& boxes = c.input(0);
  const Value& scores = c.input(1);
  require_rank(scores, 3, "scores");
  const int64_t batch = scores.dim(0);
  if (boxes.shape() != Shape{batch, scores.dim(1), 1, 4} &&
      boxes.shape() != scores.shape() + Shape{4}) {
    throw invalid_argument("boxes must be [batch, boxes, 1 or classes, 4] for scores {}, got {}",
                           scores.shape(), boxes.shape());
  }
  const Rule rule{scalar_int(c.input(2), "max_output_size_per_class"),
                  static_cast<float>(scalar_double(c.input(4), "iou_threshold")),
                  static_cast<float>(scalar_double(c.input(5), "score_threshold")), 0};
  require_iou_threshold(rule);
  int64_t size = scalar_int(c.input(3), "max_total_size");
  if (rule.limit <= 0 || size <= 0) {
    throw invalid_argument(
        "max_output_size_per_class and max_total_size must be positive, got {} and {}", rule.limit,
        size);
  }
  if (c.attrs()["pad_per_class"].as_bool())
    size = std::min(size, checked_multiply(rule.limit, scores.dim(2)));
  const bool clips = c.attrs()["clip_boxes"].as_bool();
  Value results[] = {Value::zeros(DType::kFloat32, {batch, size, 4}),
                     Value::zeros(DType::kFloat32, {batch, size}),
                     Value::zeros(DType::kFloat32, {batch, size}), Value(DType::kInt32, {batch})};
  for (int64_t image = 0; image < batch; ++image) {
    std::vector<Detection> detections = detect(boxes, scores, image, rule);
    detections.resize(std::min(size, std::ssize(detections)));
    int64_t at = image * size;
    for (const Detection& found : detections) {
      std::transform(found.box, found.box + 4, results[0].mutable_data<float>() + 4 * at,
                     [&](float edge) { return clips ? std::clamp(edge, 0.F, 1.F) : edge; });
      results[1].mutable_data<float>()[at] = found.score;
      results[2].mutable_data<float>()[at++] = static_cast<float>(found.label);
    }
    results[3].mutable_data<int32_t>()[image] = static_cast<int32_t>(detections.size());
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, results[i]);
}

OpBuilder add(OpRegistry& registry, std::string_view name, std::string_view first,
              std::string_view type) {
  return registry.add(name)
      .input(format("{}: {}", first, type))
      .input(format("scores: {}", type))
      .input("max_output_size: int32")
      .output("selected_indices: int32")
      .shape(suppression_shape)
      .kernel(first == "boxes" ? suppress_boxes : suppress_by_overlaps)
      .not_differentiable();
}

}  // namespace

void register_suppression_ops(OpRegistry& registry) {
  add(registry, "NonMaxSuppression", "boxes", "float").attr("iou_threshold: float = 0.5");
  add(registry, "NonMaxSuppressionWithOverlaps", "overlaps", "float")
      .input("overlap_threshold: float")
      .input("score_threshold: float");
  registry.add("CombinedNonMaxSuppression")
      .input("boxes: float")
      .input("scores: float")
      .input("max_output_size_per_class: int32")
      .input("max_total_size: int32")
      .input("iou_threshold: float")
      .input("score_threshold: float")
      .output("nmsed_boxes: float")
      .output("nmsed_scores: float")
      .output("nmsed_classes: float")
      .output("valid_detections: int32")
      .attr("pad_per_class: bool = false")
      .attr("clip_boxes: bool = true")
      .shape(combined_shape)
      .kernel(suppress_each_class)
      .not_differentiable();
  for (const int version : {2, 3, 4, 5}) {
    OpBuilder op = add(registry, format("NonMaxSuppressionV{}", version), "boxes", "T");
    const std::string_view type = version == 5 ? "T" : "T_threshold";
    op.input(format("iou_threshold: {}", type)).attr("T: {half, float} = float");
    if (version < 5) op.attr("T_threshold: {half, float} = float");
    if (version >= 3) op.input(format("score_threshold: {}", type));
    if (version == 5) op.input("soft_nms_sigma: T").output("selected_scores: T");
    if (version >= 4)
      op.output("valid_outputs: int32").attr("pad_to_max_output_size: bool = false");
  }
}

}  // namespace brook::ops
