// Contexts and tensor handles.

#include "eager.h"

#include "core/allocator.h"
#include "core/print.h"
#include "io/session_config.h"

using namespace brook;
using namespace brook::c_api;

struct TFE_ContextOptions {
  int threads = 0;
};

FunctionPtr TFE_Context::find_function(std::string_view name) const {
  const std::scoped_lock lock(mutex);
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

const Value& brook::c_api::value_in(const TFE_TensorHandle* handle) {
  if (handle == nullptr) throw invalid_argument("a TFE_TensorHandle is null");
  return handle->value;
}

namespace {

void add_function(TFE_Context& context, const io::FunctionMessage& message) {
  const std::scoped_lock lock(context.mutex);
  const auto library = std::make_shared<Graph>();
  for (const auto& [name, function] : context.functions) library->add_function(function);
  message.add_to(*library);
  context.functions[message.name()] = library->find_function(message.name());
}

}  // namespace

TFE_ContextOptions* TFE_NewContextOptions() { return new (std::nothrow) TFE_ContextOptions; }

void TFE_DeleteContextOptions(TFE_ContextOptions* options) { delete options; }

void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* config, size_t length,
                                 TF_Status* status) {
  guarded(status,
          [&] { options->threads = io::parse_config_proto(bytes_at(config, length)).threads; });
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions* /*options*/, unsigned char /*enable*/) {}

void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions* /*options*/,
                                                TFE_ContextDevicePlacementPolicy /*policy*/) {}

TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status) {
  return guarded(status,
                 [&] { return new TFE_Context{options == nullptr ? 0 : options->threads}; });
}

void TFE_DeleteContext(TFE_Context* context) { delete context; }

TF_DeviceList* TFE_ContextListDevices(TFE_Context* /*context*/, TF_Status* status) {
  return guarded(status, new_device_list);
}

void TFE_ContextClearCaches(TFE_Context* /*context*/) { release_cached_blocks(); }

void TFE_ContextAddFunction(TFE_Context* context, TF_Function* function, TF_Status* status) {
  guarded(status, [&] { add_function(*context, function->message); });
}

void TFE_ContextAddFunctionDef(TFE_Context* context, const char* proto, size_t length,
                               TF_Status* status) {
  guarded(status, [&] { add_function(*context, io::FunctionMessage::parse({proto, length})); });
}

void TFE_ContextRemoveFunction(TFE_Context* context, const char* name, TF_Status* status) {
  guarded(status, [&] {
    const std::scoped_lock lock(context->mutex);
    if (context->functions.erase(name) == 0) {
      throw invalid_argument("the context has no function '{}'", printable(name));
    }
  });
}

unsigned char TFE_ContextHasFunction(TFE_Context* context, const char* name) {
  return context->find_function(name) != nullptr;
}

TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status) {
  return guarded(status, [&] { return new TFE_TensorHandle{to_value(tensor)}; });
}

void TFE_DeleteTensorHandle(TFE_TensorHandle* handle) { delete handle; }

TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle, TF_Status* status) {
  return guarded(status, [&] { return new TFE_TensorHandle{value_in(handle)}; });
}

TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle, TFE_Context* /*context*/,
                                               const char* device, TF_Status* status) {
  return guarded(status, [&] {
    const std::string_view name = device;
    if (!name.empty() && !name.ends_with("CPU:0") && !name.ends_with("cpu:0")) {
      throw invalid_argument("there is no device '{}', only {}", printable(name), kDeviceName);
    }
    return new TFE_TensorHandle{value_in(handle)};
  });
}

TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status) {
  return guarded(status, [&] { return new_tensor(value_in(handle)); });
}

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle) {
  return guarded(nullptr, [&] { return static_cast<TF_DataType>(value_in(handle).dtype()); });
}

int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status) {
  int rank = -1;
  guarded(status, [&] { rank = value_in(handle).rank(); });
  return rank;
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status) {
  int64_t size = -1;
  guarded(status, [&] { size = value_in(handle).size(); });
  return size;
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int axis, TF_Status* status) {
  int64_t size = -1;
  guarded(status, [&] {
    const Value& value = value_in(handle);
    if (axis < 0 || axis >= value.rank())
      throw invalid_argument("shape {} has no axis {}", value.shape(), axis);
    size = value.dim(axis);
  });
  return size;
}

const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return guarded(status, [&] {
    value_in(handle);
    return kDeviceName;
  });
}

const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return TFE_TensorHandleDeviceName(handle, status);
}
