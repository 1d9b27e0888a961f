#pragma once

// The version of TensorFlow whose API this is.
#define TF_MAJOR_VERSION 2
#define TF_MINOR_VERSION 19
#define TF_PATCH_VERSION 0
#define TF_VERSION_STRING "2.19.0-tensorbrook"
#define TF_GRAPH_DEF_VERSION 2129
#define TF_GRAPH_DEF_VERSION_MIN_CONSUMER 0
#define TF_GRAPH_DEF_VERSION_MIN_PRODUCER 0
