/* TensorFlow's C API, with its ABI. Each TF_Delete function accepts null. */

#ifndef TENSORBROOK_COMPAT_C_API_H_
#define TENSORBROOK_COMPAT_C_API_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/c/tf_tstring.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The version of TensorFlow whose API this is, with a suffix that names this library. */
TF_CAPI_EXPORT const char* TF_Version(void);

/* Graphs. Any thread may use one. */

typedef struct TF_Graph TF_Graph;
/* A node. It lives as long as its graph. */
typedef struct TF_Operation TF_Operation;

typedef struct TF_Output {
  TF_Operation* oper;
  int index;
} TF_Output;

typedef struct TF_Input {
  TF_Operation* oper;
  int index;
} TF_Input;

TF_CAPI_EXPORT TF_Graph* TF_NewGraph(void);
/* The graph's sessions keep it alive. */
TF_CAPI_EXPORT void TF_DeleteGraph(TF_Graph* graph);
/* Null if there is none. */
TF_CAPI_EXPORT TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name);
/* Visits each operation: start with `*position` at 0, and go on until the result is null. */
TF_CAPI_EXPORT TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position);
/* -1 if the rank is unknown. */
TF_CAPI_EXPORT int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status);
/* `num_dims` must be the rank. An unknown size is -1. */
TF_CAPI_EXPORT void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims,
                                           int num_dims, TF_Status* status);

TF_CAPI_EXPORT const char* TF_OperationName(TF_Operation* oper);
TF_CAPI_EXPORT const char* TF_OperationOpType(TF_Operation* oper);
TF_CAPI_EXPORT const char* TF_OperationDevice(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationNumInputs(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationNumOutputs(TF_Operation* oper);
TF_CAPI_EXPORT TF_Output TF_OperationInput(TF_Input input);
TF_CAPI_EXPORT TF_DataType TF_OperationOutputType(TF_Output output);

/* GraphDefs. */

typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;

TF_CAPI_EXPORT TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions(void);
TF_CAPI_EXPORT void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options);
/* Each imported node is then named "prefix/name". */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options,
                                                      const char* prefix);

/* A failed import leaves the graph as it was. An op that the library lacks is an error only for a
 * run that reaches it. */
TF_CAPI_EXPORT void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                                           const TF_ImportGraphDefOptions* options,
                                           TF_Status* status);
/* Fills the empty buffer `graph_def`. */
TF_CAPI_EXPORT void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status);

/* Sessions. Any number of threads may run one at once. */

/* Adds the gradient of the sum of `y` for each of `x`, and puts it in `dy`: zeros where `y` does
 * not depend on that `x`. `dx` weighs each of `y`; if it is null, ones do. */
TF_CAPI_EXPORT void TF_AddGradients(TF_Graph* graph, TF_Output* y, int ny, TF_Output* x, int nx,
                                    TF_Output* dx, TF_Status* status, TF_Output* dy);
/* The new nodes are named "prefix/...", which no node may be yet. A null `prefix` stands for the
 * first free one of "gradients", "gradients_1", ... */
TF_CAPI_EXPORT void TF_AddGradientsWithPrefix(TF_Graph* graph, const char* prefix, TF_Output* y,
                                              int ny, TF_Output* x, int nx, TF_Output* dx,
                                              TF_Status* status, TF_Output* dy);

typedef struct TF_SessionOptions TF_SessionOptions;
typedef struct TF_Session TF_Session;

TF_CAPI_EXPORT TF_SessionOptions* TF_NewSessionOptions(void);
TF_CAPI_EXPORT void TF_DeleteSessionOptions(TF_SessionOptions* options);
/* Of the serialized ConfigProto, intra_op_parallelism_threads and operation_timeout_in_ms count. */
TF_CAPI_EXPORT void TF_SetConfig(TF_SessionOptions* options, const void* config, size_t length,
                                 TF_Status* status);

TF_CAPI_EXPORT TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options,
                                         TF_Status* status);
/* Imports the MetaGraph that has exactly `tags` into `graph`, which must be empty, and restores it
 * in a new session. `run_options` may be null. So may `meta_graph_def`, an empty buffer to fill. */
TF_CAPI_EXPORT TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options,
                                                        const TF_Buffer* run_options,
                                                        const char* folder, const char* const* tags,
                                                        int num_tags, TF_Graph* graph,
                                                        TF_Buffer* meta_graph_def,
                                                        TF_Status* status);

/* The caller keeps `input_values`, and owns `output_values`, which share their memory with nothing
 * and are all null after an error. Of the serialized RunOptions, which may be null, timeout_in_ms
 * counts. `run_metadata` is left empty. */
TF_CAPI_EXPORT void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options,
                                  const TF_Output* inputs, TF_Tensor* const* input_values,
                                  int num_inputs, const TF_Output* outputs,
                                  TF_Tensor** output_values, int num_outputs,
                                  const TF_Operation* const* targets, int num_targets,
                                  TF_Buffer* run_metadata, TF_Status* status);

/* Cancels the runs in progress, and drops the variables. */
TF_CAPI_EXPORT void TF_CloseSession(TF_Session* session, TF_Status* status);
TF_CAPI_EXPORT void TF_DeleteSession(TF_Session* session, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
