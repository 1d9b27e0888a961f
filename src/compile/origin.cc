#include "compile/origin.h"

#include <utility>

#include "core/errors.h"

namespace brook::compile {

std::string Origin::path() const {
  if (node == nullptr) return "";
  return caller == nullptr ? node->name() : caller->prefix + node->name();
}

void Origin::add_to(Error& error) const {
  if (node != nullptr && error.node().empty()) node->add_to(error);
  for (const CallSite* site = caller; site != nullptr; site = site->origin.caller) {
    error.add_context(format("in function '{}'", site->function));
    if (site->origin.node != nullptr) site->origin.node->add_to(error);
  }
}

void Origin::fail(Error error) const {
  add_to(error);
  throw std::move(error);
}

}  // namespace brook::compile
