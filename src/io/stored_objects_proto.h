#pragma once

// A SavedModel's object graph to and from its message.

#include <span>
#include <vector>

#include "io/attr_proto.h"
#include "io/proto/brook_saved_model.pb.h"
#include "io/stored_objects.h"

namespace brook::io {

// `graph` is what the GraphDef of `meta` was imported into. Throws kDataLoss.
std::vector<StoredObject> decode_objects(const proto::MetaGraphDef& meta, const Graph& graph);

// `meta` must list the assets already.
void encode_objects(std::span<const StoredObject> objects, FunctionNamer name_of,
                    proto::MetaGraphDef& meta);

}  // namespace brook::io
