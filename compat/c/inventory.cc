// What the library has: devices, ops and kernels, and no plug-ins or servers.

#include <unistd.h>

#include "handles.h"
#include "tensorflow/c/c_api_experimental.h"

struct TF_DeviceList {
  int64_t memory_bytes;
};

TF_DeviceList* brook::c_api::new_device_list() {
  return new TF_DeviceList{int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE)};
}

using namespace brook;
using namespace brook::c_api;

namespace {

template <class T>
T of_device(int index, TF_Status* status, T value) {
  return guarded(status, [&] {
    if (index != 0) throw invalid_argument("there is one device, so none has index {}", index);
    return value;
  });
}

std::vector<const OpDef*> public_ops() {
  std::vector<const OpDef*> defs = op_registry().all();
  std::erase_if(defs, [](const OpDef* def) { return def->name.starts_with('_'); });
  return defs;
}

std::nullptr_t refuse(TF_Status* status, const char* what) {
  guarded(status, [&] { throw unimplemented("Tensorbrook has no {}", what); });
  return nullptr;
}

}  // namespace

TF_DeviceList* TF_SessionListDevices(TF_Session* /*session*/, TF_Status* status) {
  return guarded(status, new_device_list);
}

void TF_DeleteDeviceList(TF_DeviceList* list) { delete list; }

int TF_DeviceListCount(const TF_DeviceList* /*list*/) { return 1; }

const char* TF_DeviceListName(const TF_DeviceList* /*list*/, int index, TF_Status* status) {
  return of_device(index, status, kDeviceName);
}

const char* TF_DeviceListType(const TF_DeviceList* /*list*/, int index, TF_Status* status) {
  return of_device(index, status, "CPU");
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status) {
  return of_device(index, status, list->memory_bytes);
}

// It tells one start of a device from another.
uint64_t TF_DeviceListIncarnation(const TF_DeviceList* /*list*/, int index, TF_Status* status) {
  return of_device(index, status, static_cast<uint64_t>(getpid()));
}

TF_Buffer* TF_GetAllOpList() {
  return guarded(nullptr, [] { return new_buffer(io::export_op_list(public_ops())); });
}

void TF_GraphGetOpDef(TF_Graph* graph, const char* op_or_function, TF_Buffer* op_def,
                      TF_Status* status) {
  guarded(status, [&] {
    const std::scoped_lock lock(graph->graph->mutex());
    const FunctionPtr function = graph->graph->find_function(op_or_function);
    fill_buffer(*op_def, function != nullptr ? io::FunctionMessage(function).signature()
                                             : io::export_op_def(op_registry().at(op_or_function)));
  });
}

TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status) {
  return guarded(status, [] { return new_buffer(io::export_kernel_list(public_ops())); });
}

TF_Buffer* TF_GetRegisteredKernelsForOp(const char* op_type, TF_Status* status) {
  return guarded(status, [&] {
    std::vector<const OpDef*> defs = public_ops();
    std::erase_if(defs, [&](const OpDef* def) { return def->name != op_type; });
    return new_buffer(io::export_kernel_list(defs));
  });
}

// A message with no field set.
TF_Buffer* TF_CreateConfig(unsigned char /*enable_xla*/, unsigned char /*gpu_memory_allow_growth*/,
                           unsigned int /*num_cpu_devices*/) {
  return TF_NewBufferFromString("", 0);
}

TF_Library* TF_LoadLibrary(const char* /*path*/, TF_Status* status) {
  return refuse(status, "plug-ins for ops");
}

TF_Library* TF_LoadPluggableDeviceLibrary(const char* /*path*/, TF_Status* status) {
  return refuse(status, "plug-ins for devices");
}

void TF_RegisterFilesystemPlugin(const char* /*path*/, TF_Status* status) {
  refuse(status, "plug-ins for file systems");
}

TF_Server* TF_NewServer(const void* /*proto*/, size_t /*length*/, TF_Status* status) {
  return refuse(status, "servers");
}

void TFE_ContextSetServerDef(TFE_Context* /*context*/, int /*keep_alive_seconds*/,
                             const void* /*proto*/, size_t /*length*/, TF_Status* status) {
  refuse(status, "servers");
}

// No library or server can be made, so the rest only ever see null.
TF_Buffer TF_GetOpList(TF_Library* /*library*/) { return {}; }
void TF_DeleteLibraryHandle(TF_Library* /*library*/) {}
void TF_DeletePluggableDeviceLibraryHandle(TF_Library* /*library*/) {}
void TF_ServerStart(TF_Server* /*server*/, TF_Status* status) { refuse(status, "servers"); }
void TF_ServerStop(TF_Server* /*server*/, TF_Status* status) { refuse(status, "servers"); }
void TF_ServerJoin(TF_Server* /*server*/, TF_Status* status) { refuse(status, "servers"); }
const char* TF_ServerTarget(TF_Server* /*server*/) { return ""; }
void TF_DeleteServer(TF_Server* /*server*/) {}
