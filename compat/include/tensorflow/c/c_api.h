/* TensorFlow's C API, with its ABI. Each TF_Delete function accepts null. */

#ifndef TENSORBROOK_COMPAT_C_API_H_
#define TENSORBROOK_COMPAT_C_API_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_attrtype.h"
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

typedef struct TF_StringView {
  const char* data;
  size_t len;
} TF_StringView;

/* Replaces the dtype, shape and elements of `to` with those of a serialized TensorProto. */
TF_CAPI_EXPORT void TF_TensorFromProto(const TF_Buffer* from, TF_Tensor* to, TF_Status* status);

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
/* Adds to what is known, which it must not contradict. A `num_dims` of -1 adds nothing. */
TF_CAPI_EXPORT void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims,
                                           int num_dims, TF_Status* status);
/* Whether `output` follows from constants and static shapes. If so, the caller owns `*result`. */
TF_CAPI_EXPORT unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output,
                                                    TF_Tensor** result, TF_Status* status);

/* Adding an operation. A fault in any step is reported by TF_FinishOperation. */

typedef struct TF_OperationDescription TF_OperationDescription;

/* `op_type` names an op, or a function of the graph. */
TF_CAPI_EXPORT TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op_type,
                                                        const char* name);
/* Frees the description. Attrs that the inputs imply, or that have a default, may be left unset.
 * After an error the result is null, and the graph is as it was. */
TF_CAPI_EXPORT TF_Operation* TF_FinishOperation(TF_OperationDescription* description,
                                                TF_Status* status);

/* One call of either for each input in the op's definition. */
TF_CAPI_EXPORT void TF_AddInput(TF_OperationDescription* description, TF_Output input);
TF_CAPI_EXPORT void TF_AddInputList(TF_OperationDescription* description, const TF_Output* inputs,
                                    int count);
TF_CAPI_EXPORT void TF_AddControlInput(TF_OperationDescription* description, TF_Operation* input);
/* These two are kept for export. Everything runs on the CPU. */
TF_CAPI_EXPORT void TF_SetDevice(TF_OperationDescription* description, const char* device);
TF_CAPI_EXPORT void TF_ColocateWith(TF_OperationDescription* description, TF_Operation* oper);

/* Each copies its value. A rank or a size of -1 is unknown. */
TF_CAPI_EXPORT void TF_SetAttrString(TF_OperationDescription* description, const char* name,
                                     const void* value, size_t length);
TF_CAPI_EXPORT void TF_SetAttrStringList(TF_OperationDescription* description, const char* name,
                                         const void* const* values, const size_t* lengths,
                                         int count);
TF_CAPI_EXPORT void TF_SetAttrInt(TF_OperationDescription* description, const char* name,
                                  int64_t value);
TF_CAPI_EXPORT void TF_SetAttrIntList(TF_OperationDescription* description, const char* name,
                                      const int64_t* values, int count);
TF_CAPI_EXPORT void TF_SetAttrFloat(TF_OperationDescription* description, const char* name,
                                    float value);
TF_CAPI_EXPORT void TF_SetAttrFloatList(TF_OperationDescription* description, const char* name,
                                        const float* values, int count);
TF_CAPI_EXPORT void TF_SetAttrBool(TF_OperationDescription* description, const char* name,
                                   unsigned char value);
TF_CAPI_EXPORT void TF_SetAttrBoolList(TF_OperationDescription* description, const char* name,
                                       const unsigned char* values, int count);
TF_CAPI_EXPORT void TF_SetAttrType(TF_OperationDescription* description, const char* name,
                                   TF_DataType value);
TF_CAPI_EXPORT void TF_SetAttrTypeList(TF_OperationDescription* description, const char* name,
                                       const TF_DataType* values, int count);
TF_CAPI_EXPORT void TF_SetAttrFuncName(TF_OperationDescription* description, const char* name,
                                       const char* function, size_t length);
TF_CAPI_EXPORT void TF_SetAttrShape(TF_OperationDescription* description, const char* name,
                                    const int64_t* dims, int num_dims);
TF_CAPI_EXPORT void TF_SetAttrShapeList(TF_OperationDescription* description, const char* name,
                                        const int64_t* const* dims, const int* num_dims, int count);
TF_CAPI_EXPORT void TF_SetAttrTensorShapeProto(TF_OperationDescription* description,
                                               const char* name, const void* proto, size_t length,
                                               TF_Status* status);
TF_CAPI_EXPORT void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* description,
                                                   const char* name, const void* const* protos,
                                                   const size_t* lengths, int count,
                                                   TF_Status* status);
TF_CAPI_EXPORT void TF_SetAttrTensor(TF_OperationDescription* description, const char* name,
                                     TF_Tensor* value, TF_Status* status);
TF_CAPI_EXPORT void TF_SetAttrTensorList(TF_OperationDescription* description, const char* name,
                                         TF_Tensor* const* values, int count, TF_Status* status);
TF_CAPI_EXPORT void TF_SetAttrValueProto(TF_OperationDescription* description, const char* name,
                                         const void* proto, size_t length, TF_Status* status);

/* Changing an operation. Sessions see the change in their next run. */

TF_CAPI_EXPORT void TF_UpdateEdge(TF_Graph* graph, TF_Output source, TF_Input input,
                                  TF_Status* status);
TF_CAPI_EXPORT void TF_AddOperationControlInput(TF_Graph* graph, TF_Operation* oper,
                                                TF_Operation* input);

/* Reading an operation. A function that fills an array writes at most `room` items. */

TF_CAPI_EXPORT const char* TF_OperationName(TF_Operation* oper);
TF_CAPI_EXPORT const char* TF_OperationOpType(TF_Operation* oper);
TF_CAPI_EXPORT const char* TF_OperationDevice(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationNumInputs(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationNumOutputs(TF_Operation* oper);
TF_CAPI_EXPORT TF_Output TF_OperationInput(TF_Input input);
TF_CAPI_EXPORT void TF_OperationAllInputs(TF_Operation* oper, TF_Output* inputs, int room);
/* The type of a reference to a variable is 100 more than that of its elements. */
TF_CAPI_EXPORT TF_DataType TF_OperationOutputType(TF_Output output);
TF_CAPI_EXPORT TF_DataType TF_OperationInputType(TF_Input input);
/* How many tensors an argument in the op's definition stands for. */
TF_CAPI_EXPORT int TF_OperationInputListLength(TF_Operation* oper, const char* argument,
                                               TF_Status* status);
TF_CAPI_EXPORT int TF_OperationOutputListLength(TF_Operation* oper, const char* argument,
                                                TF_Status* status);
/* These return how many there are. All but the two for control inputs search the whole graph. */
TF_CAPI_EXPORT int TF_OperationOutputNumConsumers(TF_Output output);
TF_CAPI_EXPORT int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int room);
TF_CAPI_EXPORT int TF_OperationNumControlInputs(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationGetControlInputs(TF_Operation* oper, TF_Operation** inputs,
                                                int room);
TF_CAPI_EXPORT int TF_OperationNumControlOutputs(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationGetControlOutputs(TF_Operation* oper, TF_Operation** outputs,
                                                 int room);
TF_CAPI_EXPORT void TF_OperationToNodeDef(TF_Operation* oper, TF_Buffer* node_def,
                                          TF_Status* status);

typedef struct TF_AttrMetadata {
  unsigned char is_list;
  int64_t list_size; /* -1 for a single value. */
  TF_AttrType type;
  /* The bytes of all its strings, or the ranks of all its shapes. -1 for one shape of unknown rank,
   * and for the other kinds. */
  int64_t total_size;
} TF_AttrMetadata;

TF_CAPI_EXPORT int TF_OperationGetNumAttrs(TF_Operation* oper);
TF_CAPI_EXPORT int TF_OperationGetAttrNameLength(TF_Operation* oper, int index);
/* No string that these copy gets a final zero. */
TF_CAPI_EXPORT void TF_OperationGetAttrName(TF_Operation* oper, int index, char* name,
                                            TF_Status* status);
/* An attr that is absent, or of another kind, gives TF_INVALID_ARGUMENT. The caller owns the
 * tensors and, of a list, the buffers. */
TF_CAPI_EXPORT TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* oper, const char* name,
                                                           TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrString(TF_Operation* oper, const char* name, void* value,
                                              size_t room, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrStringList(TF_Operation* oper, const char* name,
                                                  void** values, size_t* lengths, int room,
                                                  void* storage, size_t storage_size,
                                                  TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrInt(TF_Operation* oper, const char* name, int64_t* value,
                                           TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrIntList(TF_Operation* oper, const char* name,
                                               int64_t* values, int room, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrFloat(TF_Operation* oper, const char* name, float* value,
                                             TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrFloatList(TF_Operation* oper, const char* name,
                                                 float* values, int room, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrBool(TF_Operation* oper, const char* name,
                                            unsigned char* value, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrBoolList(TF_Operation* oper, const char* name,
                                                unsigned char* values, int room, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrType(TF_Operation* oper, const char* name,
                                            TF_DataType* value, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrTypeList(TF_Operation* oper, const char* name,
                                                TF_DataType* values, int room, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrShape(TF_Operation* oper, const char* name, int64_t* dims,
                                             int room, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrShapeList(TF_Operation* oper, const char* name,
                                                 int64_t** dims, int* num_dims, int room,
                                                 int64_t* storage, int storage_size,
                                                 TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorShapeProto(TF_Operation* oper, const char* name,
                                                        TF_Buffer* value, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* oper, const char* name,
                                                            TF_Buffer** values, int room,
                                                            TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensor(TF_Operation* oper, const char* name,
                                              TF_Tensor** value, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorList(TF_Operation* oper, const char* name,
                                                  TF_Tensor** values, int room, TF_Status* status);
TF_CAPI_EXPORT void TF_OperationGetAttrValueProto(TF_Operation* oper, const char* name,
                                                  TF_Buffer* value, TF_Status* status);

/* GraphDefs. */

typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;

TF_CAPI_EXPORT TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions(void);
TF_CAPI_EXPORT void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options);
/* Each imported node is then named "prefix/name". */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options,
                                                      const char* prefix);
/* With these, a name or a prefix that is taken gets a suffix, and is no error. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* options,
                                                             unsigned char enable);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* options,
                                                              unsigned char enable);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* options,
                                                             const char* device);
/* The imported nodes use `replacement`, which is in the graph already, where they name `node`. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options,
                                                            const char* node, int index,
                                                            TF_Output replacement);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsRemapControlDependency(
    TF_ImportGraphDefOptions* options, const char* node, TF_Operation* replacement);
/* The imported nodes run after `oper`. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* options,
                                                                 TF_Operation* oper);
/* What the import returns, by its name in the GraphDef. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options,
                                                            const char* node, int index);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options,
                                                               const char* node);
TF_CAPI_EXPORT int TF_ImportGraphDefOptionsNumReturnOutputs(
    const TF_ImportGraphDefOptions* options);
TF_CAPI_EXPORT int TF_ImportGraphDefOptionsNumReturnOperations(
    const TF_ImportGraphDefOptions* options);

/* It owns the arrays that it gives. */
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;

TF_CAPI_EXPORT void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results);
TF_CAPI_EXPORT void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results,
                                                          int* count, TF_Output** outputs);
TF_CAPI_EXPORT void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results,
                                                             int* count, TF_Operation*** opers);
/* The input mappings for tensors that the GraphDef neither has nor uses. */
TF_CAPI_EXPORT void TF_ImportGraphDefResultsMissingUnusedInputMappings(
    TF_ImportGraphDefResults* results, int* count, const char*** nodes, int** indices);

/* A failed import leaves the graph as it was. An op that the library lacks is an error only for a
 * run that reaches it. */
TF_CAPI_EXPORT void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                                           const TF_ImportGraphDefOptions* options,
                                           TF_Status* status);
TF_CAPI_EXPORT TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(
    TF_Graph* graph, const TF_Buffer* graph_def, const TF_ImportGraphDefOptions* options,
    TF_Status* status);
TF_CAPI_EXPORT void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph,
                                                            const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options,
                                                            TF_Output* outputs, int count,
                                                            TF_Status* status);

/* Each fills an empty buffer. */
TF_CAPI_EXPORT void TF_GraphVersions(TF_Graph* graph, TF_Buffer* version_def, TF_Status* status);
TF_CAPI_EXPORT void TF_GraphGetOpDef(TF_Graph* graph, const char* op_or_function, TF_Buffer* op_def,
                                     TF_Status* status);
TF_CAPI_EXPORT void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status);

/* Functions. One belongs to no graph, and each that is returned is the caller's to delete. */

typedef struct TF_Function TF_Function;
typedef struct TF_FunctionOptions TF_FunctionOptions;

/* A function of `inputs`, made of `opers`. If `num_opers` is -1, it is made of all operations but
 * those of the inputs. `output_names` may be null; `options` and `description` are unused. */
TF_CAPI_EXPORT TF_Function* TF_GraphToFunction(
    const TF_Graph* graph, const char* name, unsigned char append_hash, int num_opers,
    const TF_Operation* const* opers, int num_inputs, const TF_Output* inputs, int num_outputs,
    const TF_Output* outputs, const char* const* output_names, const TF_FunctionOptions* options,
    const char* description, TF_Status* status);
/* Every call runs `control_outputs`. They keep their own names. */
TF_CAPI_EXPORT TF_Function* TF_GraphToFunctionWithControlOutputs(
    const TF_Graph* graph, const char* name, unsigned char append_hash, int num_opers,
    const TF_Operation* const* opers, int num_inputs, const TF_Output* inputs, int num_outputs,
    const TF_Output* outputs, const char* const* output_names, int num_control_outputs,
    const TF_Operation* const* control_outputs, const char* const* control_output_names,
    const TF_FunctionOptions* options, const char* description, TF_Status* status);
TF_CAPI_EXPORT TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t length,
                                                         TF_Status* status);
TF_CAPI_EXPORT void TF_DeleteFunction(TF_Function* function);

TF_CAPI_EXPORT const char* TF_FunctionName(TF_Function* function);
TF_CAPI_EXPORT void TF_FunctionToFunctionDef(TF_Function* function, TF_Buffer* function_def,
                                             TF_Status* status);
TF_CAPI_EXPORT void TF_FunctionSetAttrValueProto(TF_Function* function, const char* name,
                                                 const void* proto, size_t length,
                                                 TF_Status* status);
TF_CAPI_EXPORT void TF_FunctionGetAttrValueProto(TF_Function* function, const char* name,
                                                 TF_Buffer* value, TF_Status* status);

/* Makes the function's name usable as an op type, and in attrs. Copy the functions that it calls
 * first. `gradient` must be null: a function is differentiated through its body. */
TF_CAPI_EXPORT void TF_GraphCopyFunction(TF_Graph* graph, const TF_Function* function,
                                         const TF_Function* gradient, TF_Status* status);
TF_CAPI_EXPORT int TF_GraphNumFunctions(TF_Graph* graph);
/* Returns how many it wrote. */
TF_CAPI_EXPORT int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** functions, int room,
                                        TF_Status* status);

/* Loops. Build the condition and the body in the two graphs, set `cond_output`, each of
 * `body_outputs` and `name`, then finish or abort. Either frees what the struct points to. */

typedef struct TF_WhileParams {
  const int ninputs;
  TF_Graph* const cond_graph;
  const TF_Output* const cond_inputs;
  TF_Output cond_output;
  TF_Graph* const body_graph;
  const TF_Output* const body_inputs;
  TF_Output* const body_outputs;
  const char* name;
} TF_WhileParams;

TF_CAPI_EXPORT TF_WhileParams TF_NewWhile(TF_Graph* graph, TF_Output* inputs, int count,
                                          TF_Status* status);
/* Adds one While node, and writes the last value of each variable to `outputs`. */
TF_CAPI_EXPORT void TF_FinishWhile(const TF_WhileParams* params, TF_Status* status,
                                   TF_Output* outputs);
TF_CAPI_EXPORT void TF_AbortWhile(const TF_WhileParams* params);

/* Gradients. */

/* Adds the gradient of the sum of `y` for each of `x`, and puts it in `dy`: zeros where `y` does
 * not depend on that `x`. `dx` weighs each of `y`; if it is null, ones do. */
TF_CAPI_EXPORT void TF_AddGradients(TF_Graph* graph, TF_Output* y, int ny, TF_Output* x, int nx,
                                    TF_Output* dx, TF_Status* status, TF_Output* dy);
/* The new nodes are named "prefix/...", which no node may be yet. A null `prefix` stands for the
 * first free one of "gradients", "gradients_1", ... */
TF_CAPI_EXPORT void TF_AddGradientsWithPrefix(TF_Graph* graph, const char* prefix, TF_Output* y,
                                              int ny, TF_Output* x, int nx, TF_Output* dx,
                                              TF_Status* status, TF_Output* dy);

/* Sessions. Any number of threads may run one at once. */

typedef struct TF_SessionOptions TF_SessionOptions;
typedef struct TF_Session TF_Session;

TF_CAPI_EXPORT TF_SessionOptions* TF_NewSessionOptions(void);
TF_CAPI_EXPORT void TF_DeleteSessionOptions(TF_SessionOptions* options);
/* A session with any target but "" gives TF_UNIMPLEMENTED. */
TF_CAPI_EXPORT void TF_SetTarget(TF_SessionOptions* options, const char* target);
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

/* A run in steps. The setup names all that the steps will feed, fetch and run, each once. A step
 * may use the feeds and results of those before it. One thread at a time may use a handle. */
TF_CAPI_EXPORT void TF_SessionPRunSetup(TF_Session* session, const TF_Output* inputs,
                                        int num_inputs, const TF_Output* outputs, int num_outputs,
                                        const TF_Operation* const* targets, int num_targets,
                                        const char** handle, TF_Status* status);
TF_CAPI_EXPORT void TF_SessionPRun(TF_Session* session, const char* handle, const TF_Output* inputs,
                                   TF_Tensor* const* input_values, int num_inputs,
                                   const TF_Output* outputs, TF_Tensor** output_values,
                                   int num_outputs, const TF_Operation* const* targets,
                                   int num_targets, TF_Status* status);
TF_CAPI_EXPORT void TF_DeletePRunHandle(const char* handle);

/* Devices. There is one, the CPU. */

typedef struct TF_DeviceList TF_DeviceList;

TF_CAPI_EXPORT TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status);
TF_CAPI_EXPORT void TF_DeleteDeviceList(TF_DeviceList* list);
TF_CAPI_EXPORT int TF_DeviceListCount(const TF_DeviceList* list);
TF_CAPI_EXPORT const char* TF_DeviceListName(const TF_DeviceList* list, int index,
                                             TF_Status* status);
TF_CAPI_EXPORT const char* TF_DeviceListType(const TF_DeviceList* list, int index,
                                             TF_Status* status);
TF_CAPI_EXPORT int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index,
                                                TF_Status* status);
TF_CAPI_EXPORT uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index,
                                                 TF_Status* status);

/* What the library can run, as a serialized OpList or KernelList for the caller to delete. */

TF_CAPI_EXPORT TF_Buffer* TF_GetAllOpList(void);
TF_CAPI_EXPORT TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status);
TF_CAPI_EXPORT TF_Buffer* TF_GetRegisteredKernelsForOp(const char* op_type, TF_Status* status);

/* Plug-ins and servers. Each call that takes a status gives TF_UNIMPLEMENTED. */

typedef struct TF_Library TF_Library;
typedef struct TF_Server TF_Server;

TF_CAPI_EXPORT TF_Library* TF_LoadLibrary(const char* path, TF_Status* status);
TF_CAPI_EXPORT TF_Buffer TF_GetOpList(TF_Library* library);
TF_CAPI_EXPORT void TF_DeleteLibraryHandle(TF_Library* library);
TF_CAPI_EXPORT void TF_RegisterFilesystemPlugin(const char* path, TF_Status* status);
TF_CAPI_EXPORT TF_Server* TF_NewServer(const void* proto, size_t length, TF_Status* status);
TF_CAPI_EXPORT void TF_ServerStart(TF_Server* server, TF_Status* status);
TF_CAPI_EXPORT void TF_ServerStop(TF_Server* server, TF_Status* status);
TF_CAPI_EXPORT void TF_ServerJoin(TF_Server* server, TF_Status* status);
TF_CAPI_EXPORT const char* TF_ServerTarget(TF_Server* server);
TF_CAPI_EXPORT void TF_DeleteServer(TF_Server* server);

#ifdef __cplusplus
}
#endif

#endif
