#include "frontend/saving/stored_variables.h"

#include "brook/v1.h"
#include "core/errors.h"
#include "frontend/model_function.h"
#include "graph/apply.h"
#include "graph/tensor_impl.h"

namespace brook {

VariableCell& cell_of(const Variable& variable, const v1::Session* session) {
  const Tensor& handle = variable.unwatched_handle();
  if (!handle.is_symbolic()) return value_of(handle).object<VariableCell>();
  if (session == nullptr) {
    throw failed_precondition(
        "the variable '{}' belongs to a graph, and has a value only in a session; use a Saver and "
        "pass it the session",
        variable.name());
  }
  const Output place = output_of(handle);
  const Tensor fetch = place.is_ref() ? to_tensor(handle_for_ref(*place.node)) : handle;
  return value_of(session->run({fetch})[0]).object<VariableCell>();
}

void check_fit(const Variable& variable, std::string_view key, DType dtype, const Shape& shape) {
  if (dtype == variable.dtype() && variable.shape().is_compatible_with(shape)) return;
  throw invalid_argument("the variable '{}' is {}{}, but the checkpoint's '{}' is {}{}",
                         variable.name(), variable.dtype(), variable.shape(), key, dtype, shape);
}

std::string checkpoint_prefix(const std::string& path) {
  std::string prefix = io::find_checkpoint(path);
  if (!prefix.empty()) return prefix;
  if (!io::is_folder(path)) return path;
  prefix = io::join_path(path, "variables/variables");  // That of a SavedModel.
  if (io::is_file(io::index_path(prefix))) return prefix;
  throw not_found("the folder '{}' has no file 'checkpoint' that names its latest checkpoint",
                  path);
}

}  // namespace brook
