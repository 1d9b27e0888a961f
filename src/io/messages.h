#pragma once

// Parsing and writing protobuf messages. For this layer only, as is every header that names one.

#include <google/protobuf/arena.h>
#include <google/protobuf/message.h>

#include <memory>
#include <string>
#include <string_view>

#include "io/graph_def.h"

namespace brook::io {

using google::protobuf::Message;
template <class T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

// An empty message in an arena of its own, which is quick to fill and to free.
template <class T>
std::shared_ptr<T> new_message() {
  const auto arena = std::make_shared<google::protobuf::Arena>();
  return {arena, google::protobuf::Arena::CreateMessage<T>(arena.get())};
}

// Unknown fields are skipped. Throws kInvalidArgument, which calls the message `what`.
void parse_message(std::string_view bytes, Encoding encoding, std::string_view what,
                   Message& message);

// Reads a file in either encoding, whatever its name. Throws kDataLoss if it is in neither.
void read_message(const std::string& path, std::string_view what, Message& message);

// The same two for a message of brook_outline.proto. It has no text form, so text is read by way of
// `whole`, the type that it outlines.
void parse_outline(std::string_view bytes, Encoding encoding, std::string_view what,
                   const Message& whole, Message& outline);
void read_outline(const std::string& path, std::string_view what, const Message& whole,
                  Message& outline);

// Throws kResourceExhausted past protobuf's limit of 2 GB.
std::string serialize_message(const Message& message, Encoding encoding = Encoding::kBinary);

}  // namespace brook::io
