#pragma once

#include <google/protobuf/map.h>
#include <google/protobuf/message.h>
#include <google/protobuf/text_format.h>

#include "tensorflow/core/platform/types.h"
