#include "compute/region.h"

#include <algorithm>

#include "compute/copy.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

// Up to this many adjacent elements, planning a strided copy costs more than the copy.
constexpr int64_t kShortRun = 4096;

bool is_contiguous(const Region& region) {
  int64_t expected = 1;
  for (int axis = region.shape.rank() - 1; axis >= 0; --axis) {
    if (region.shape[axis] != 1 && region.strides[axis] != expected) return false;
    expected *= region.shape[axis];
  }
  return true;
}

void copy_into(Value& to, const Region& target, const void* from, const Dims& from_strides) {
  CopyAxes axes;
  for (int axis = 0; axis < target.shape.rank(); ++axis) {
    axes.push_back({target.shape[axis], from_strides[axis], target.strides[axis]});
  }
  copy_strided(to.dtype(), from, to.mutable_at(target.offset), axes);
}

}  // namespace

Region::Region(const Shape& dense_shape) : shape(dense_shape), strides(dense_strides(shape)) {}

Region& Region::narrow(int axis, int64_t begin, int64_t extent, int64_t step) {
  if (extent > 0) offset += begin * strides[axis];
  if (extent > 1) strides[axis] *= step;  // A step that is never taken may be huge.
  shape[axis] = extent;
  return *this;
}

bool Region::is_empty() const { return std::find(shape.begin(), shape.end(), 0) != shape.end(); }

Value read_region(const Value& x, const Region& region, const Shape& shape) {
  if (!region.is_empty() && is_contiguous(region)) return x.view(region.offset, shape);
  Value result(x.dtype(), shape);
  copy_region(result, Region(region.shape), x, region);
  return result;
}

void write_region(Value& to, const Region& target, const Value& from) {
  copy_region(to, target, from, Region(target.shape));
}

void copy_region(Value& to, const Region& target, const Value& from, const Region& source) {
  if (!target.is_empty()) copy_into(to, target, from.at(source.offset), source.strides);
}

void fill_region(Value& to, const Region& target, const Value& element) {
  if (!target.is_empty()) copy_into(to, target, element.data(), Dims(target.shape.rank(), 0));
}

void fill_all(Value& to, const Value& element) {
  parallel_for(to.size(), dtype_size(to.dtype()) / 16.0, [&](int64_t begin, int64_t end) {
    fill_elements(to.dtype(), to.mutable_at(begin), element.data(), end - begin);
  });
}

Value embed(const Value& x, const Dims& begin, const Shape& shape, const Value& element) {
  if (shape == x.shape()) return x;
  Value result(x.dtype(), shape);
  // Peels the border off axis by axis, so that each element is written once.
  Region inside(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t end = begin[axis] + x.dim(axis);
    fill_region(result, Region(inside).narrow(axis, 0, begin[axis]), element);
    fill_region(result, Region(inside).narrow(axis, end, shape[axis] - end), element);
    inside.narrow(axis, begin[axis], x.dim(axis));
  }
  write_region(result, inside, x);
  return result;
}

void copy_runs(DType dtype, void* to, int64_t to_stride, const void* from, int64_t from_stride,
               int64_t rows, int64_t width) {
  if (rows == 0 || width == 0) return;
  if (rows == 1 && width <= kShortRun) {
    copy_elements(dtype, to, from, width);
  } else {
    const CopyAxis axes[] = {{rows, from_stride, to_stride}, {width, 1, 1}};
    copy_strided(dtype, from, to, axes);
  }
}

}  // namespace brook::compute
