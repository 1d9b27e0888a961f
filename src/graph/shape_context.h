#pragma once

#include <optional>
#include <vector>

#include "brook/raw_op.h"
#include "core/value.h"
#include "graph/tensor_type.h"

namespace brook {

// What an op's shape rule sees. Any rank or size may be unknown, and an output that the rule does
// not set stays unknown. A rule throws kInvalidArgument only for what is sure to fail in the kernel
// too.
class ShapeContext {
 public:
  virtual const Attrs& attrs() const = 0;
  virtual int num_inputs() const = 0;
  virtual const TensorType& input_type(int i) const = 0;
  const PartialShape& input(int i) const { return input_type(i).shape; }
  // The value of input `i`, if it is small and known before the graph runs.
  virtual std::optional<Value> constant(int i) const = 0;
  // An integer vector read as a shape: entries that are not known, or are negative, are kUnknown.
  virtual PartialShape input_as_shape(int i) const = 0;

  virtual int num_outputs() const = 0;
  virtual void set_output(int i, const PartialShape& shape) = 0;
  // Says what a resource or variant output holds.
  virtual void set_output_contents(int i, std::vector<TensorType> contents) = 0;

 protected:
  ~ShapeContext() = default;
};

}  // namespace brook
