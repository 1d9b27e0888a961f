// DecodeCSV: each record, in the format of RFC 4180, gives one element of each output.

#include "ops/op.h"
#include "ops/text/elements.h"
#include "ops/text/families.h"

namespace brook::ops {
namespace {

// Takes a field in quotes off the front of `record`. Inside, a quote is written twice.
std::string take_quoted(std::string_view& record) {
  std::string field;
  while (true) {
    const size_t end = record.find('"', 1);
    if (end == std::string_view::npos) throw invalid_argument("a quote is not closed");
    field += record.substr(1, end - 1);
    record.remove_prefix(end + 1);
    if (!record.starts_with('"')) return field;
    field += '"';
  }
}

struct DecodeCsvKernel {
  explicit DecodeCsvKernel(const Attrs& attrs)
      : delimiter(attrs["field_delim"].as_string()),
        uses_quotes(attrs["use_quote_delim"].as_bool()),
        missing(attrs["na_value"].as_string()),
        selected(attrs["select_cols"].as_ints()) {
    if (delimiter.size() != 1)
      throw invalid_argument("field_delim must be one character, got {}", excerpt(delimiter));
    if (selected.empty()) return;
    if (std::ssize(selected) != attrs["OUT_TYPE"].size() || selected[0] < 0 ||
        std::ranges::adjacent_find(selected, std::greater_equal()) != selected.end()) {
      throw invalid_argument(
          "select_cols must be rising column numbers, one for each output, got {}", selected);
    }
  }

  // Leaves `record` empty, or at a delimiter.
  std::string take_field(std::string_view& record) const {
    if (uses_quotes && record.starts_with('"')) {
      std::string field = take_quoted(record);
      if (record.empty() || record.starts_with(delimiter)) return field;
      throw invalid_argument("a quote inside a field must be written twice");
    }
    const std::string_view field = record.substr(0, record.find(delimiter));
    if (field.find_first_of(uses_quotes ? "\n\r\"" : "\n\r") != std::string_view::npos) {
      throw invalid_argument("field {} holds a quote or a line break, so must be in quotes",
                             excerpt(field));
    }
    record.remove_prefix(field.size());
    return std::string(field);
  }

  std::vector<std::string> fields_of(std::string_view record) const {
    std::vector<std::string> fields;
    if (record.empty()) return fields;
    for (int64_t column = 0;; ++column, record.remove_prefix(1)) {
      std::string field = take_field(record);
      if (selected.empty() || selected[fields.size()] == column) fields.push_back(std::move(field));
      if (record.empty() || (!selected.empty() && fields.size() == selected.size())) return fields;
    }
  }

  void decode(const KernelContext& c, int64_t row, std::vector<Value>& outputs) const {
    const std::vector<std::string> fields = fields_of(c.input(0).data<std::string>()[row]);
    if (fields.size() != outputs.size())
      throw invalid_argument("{} fields are wanted, got {}", outputs.size(), fields.size());
    for (int i = 0; i < c.num_outputs(); ++i) {
      Value& out = outputs[i];
      if (fields[i].empty() || fields[i] == missing) {
        if (c.input(1 + i).size() == 0)
          throw invalid_argument("field {} is missing, and has no default", i);
        copy_elements(out.dtype(), out.mutable_at(row), c.input(1 + i).data(), 1);
      } else if (out.dtype() == DType::kString) {
        out.mutable_data<std::string>()[row] = fields[i];
      } else {
        parse_number(fields[i], out, row);
      }
    }
  }

  void operator()(KernelContext& c) const {
    std::vector<Value> outputs;
    for (int i = 0; i < c.num_outputs(); ++i) {
      const Value& fallback = c.input(1 + i);
      if (fallback.rank() > 1 || fallback.size() > 1) {
        throw invalid_argument("the default of field {} must be one element or none, got {}", i,
                               fallback);
      }
      outputs.emplace_back(fallback.dtype(), c.input(0).shape());
    }
    for (int64_t row = 0; row < c.input(0).size(); ++row) {
      try {
        decode(c, row, outputs);
      } catch (Error& error) {
        error.add_context(format("in record {}", row));
        throw;
      }
    }
    for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, std::move(outputs[i]));
  }

  std::string delimiter;
  bool uses_quotes;
  std::string missing;
  std::vector<int64_t> selected;
};

void decode_csv_shape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, c.input(0));
}

}  // namespace

void register_csv_ops(OpRegistry& registry) {
  registry.add("DecodeCSV")
      .input("records: string")
      .input("record_defaults: OUT_TYPE")
      .output("output: OUT_TYPE")
      .attr("OUT_TYPE: list({float, double, int32, int64, string}) >= 1")
      .attr("field_delim: string = ','")
      .attr("use_quote_delim: bool = true")
      .attr("na_value: string = ''")
      .attr("select_cols: list(int) = []")
      .shape(decode_csv_shape)
      .kernel<DecodeCsvKernel>()
      .not_differentiable();
}

}  // namespace brook::ops
