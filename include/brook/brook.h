#pragma once

// The whole native API.

#include "brook/activations.h"
#include "brook/array.h"
#include "brook/einsum.h"
#include "brook/error.h"
#include "brook/files.h"
#include "brook/gradient_check.h"
#include "brook/gradients.h"
#include "brook/linalg.h"
#include "brook/math.h"
#include "brook/model.h"
#include "brook/name_scope.h"
#include "brook/random.h"
#include "brook/raw_op.h"
#include "brook/strings.h"
#include "brook/tensor.h"
#include "brook/threads.h"
#include "brook/variable.h"
