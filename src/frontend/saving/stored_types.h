#pragma once

// TypeSpecs and parameter lists to and from the form that a SavedModel has. Both forms list the
// tensors of a value in the same order.

#include <vector>

#include "brook/saved_model.h"
#include "io/structured_value.h"

namespace brook {

using FindType = decltype(saved_model::LoadOptions::find_type);

// Throws kInvalidArgument for what the format cannot hold.
io::StructuredValue encode_spec(const TypeSpec& spec);
// Throws kUnimplemented for a type that the library lacks, and kDataLoss for a malformed one.
TypeSpec decode_spec(const io::StructuredValue& value, const FindType& find_type);

// The same for the parameters of a trace, which are stored as (positional, keywords).
io::StructuredValue encode_arguments(const TypeSpec& parameters);
TypeSpec decode_arguments(const io::StructuredValue& value, const FindType& find_type);

// As Python's FullArgSpec. The function also takes any further arguments that its traces do.
io::StructuredValue encode_parameters(const std::vector<SavedFunction::Parameter>& parameters);
std::vector<SavedFunction::Parameter> decode_parameters(const io::StructuredValue& value,
                                                        bool is_method);

}  // namespace brook
