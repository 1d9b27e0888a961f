#include "brook/summary.h"

#include "api/traced_function.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "io/event_file.h"
#include "io/graph_def.h"

namespace brook {

struct SummaryWriter::Impl : io::EventFile {
  using EventFile::EventFile;
};

SummaryWriter::SummaryWriter(const std::string& folder) : impl_(std::make_shared<Impl>(folder)) {}

const std::string& SummaryWriter::path() const { return impl_->path(); }

void SummaryWriter::scalar(const std::string& tag, const Operand& value, int64_t step) const {
  const Tensor given = value.tensor(DType::kFloat64);
  const Value& number = value_of(given);
  if (number.size() != 1 || !(is_floating(number.dtype()) || is_integer(number.dtype()))) {
    throw invalid_argument("the scalar '{}' must be one real number, not {}", tag, number);
  }
  impl_->add_scalar(tag, static_cast<float>(number.double_at(0)), step);
}

void SummaryWriter::graph(const v1::Graph& graph) const { impl_->add_graph(graph.to_graph_def()); }

void SummaryWriter::graph(const TracedFunction& function) const {
  impl_->add_graph(io::export_graph_def(*function.impl().function->body().graph));
}

}  // namespace brook
