#pragma once

// The whole native API.

#include "brook/activations.h"
#include "brook/array.h"
#include "brook/einsum.h"
#include "brook/error.h"
#include "brook/files.h"
#include "brook/linalg.h"
#include "brook/math.h"
#include "brook/model.h"
#include "brook/random.h"
#include "brook/raw_op.h"
#include "brook/tensor.h"
#include "brook/threads.h"
