#pragma once

// The edges that both kinds of object graph have, to and from their messages.

#include <vector>

#include "io/checkpoint/objects.h"
#include "io/messages.h"
#include "io/proto/brook_objects.pb.h"

namespace brook::io {

std::vector<ObjectEdge> decode_edges(const Repeated<proto::ObjectReference>& edges);
std::vector<SlotEdge> decode_edges(const Repeated<proto::SlotReference>& edges);
void encode_edges(std::span<const ObjectEdge> edges, Repeated<proto::ObjectReference>& out);

}  // namespace brook::io
