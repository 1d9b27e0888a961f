/* Not in TensorFlow: what the C++ API needs of the engine besides the C API. */

#ifndef TENSORBROOK_COMPAT_BROOK_EXTENSIONS_H_
#define TENSORBROOK_COMPAT_BROOK_EXTENSIONS_H_

#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As TF_AddGradients, but where no gradient flows, `dy` has a null operation. The new nodes are
 * under `scope`, which is made unique, and run after `control_inputs`. */
TF_CAPI_EXPORT void TF_BrookAddGradients(TF_Graph* graph, const char* scope, const TF_Output* y,
                                         int ny, const TF_Output* x, int nx, const TF_Output* dx,
                                         TF_Operation* const* control_inputs,
                                         int num_control_inputs, TF_Status* status, TF_Output* dy);

#ifdef __cplusplus
}
#endif

#endif
