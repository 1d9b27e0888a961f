#include "support/model_text.h"

#include "brook/files.h"
#include "core/errors.h"

namespace brook::testing {

std::string attr_text(std::string_view key, std::string_view value) {
  return format("attr { key: '{}' value { {} } } ", key, value);
}

std::string node_text(std::string_view name, std::string_view op,
                      const std::vector<std::string>& inputs, std::string_view attrs) {
  std::string text = format("node { name: '{}' op: '{}' ", name, op);
  for (const std::string& input : inputs) text += format("input: '{}' ", input);
  return format("{}{}}\n", text, attrs);
}

std::string placeholder_text(std::string_view name, std::string_view dtype,
                             std::string_view shape) {
  return node_text(name, "Placeholder", {},
                   attr_text("dtype", format("type: {}", dtype)) +
                       attr_text("shape", format("shape { {} }", shape)));
}

std::string string_constant_text(std::string_view name, std::string_view value) {
  return node_text(
      name, "Const", {},
      attr_text("dtype", "type: DT_STRING") +
          attr_text("value", format("tensor { dtype: DT_STRING string_val: '{}' }", value)));
}

std::string write_scaling_model(const TempFolder& folder, std::string_view name,
                                std::string_view more) {
  const auto variable = [](std::string_view node, std::string_view dtype) {
    return node_text(
        node, "VariableV2", {},
        attr_text("dtype", format("type: {}", dtype)) + attr_text("shape", "shape { }"));
  };
  const std::string graph =
      placeholder_text("input", "DT_FLOAT", "dim { size: -1 }") + variable("w", "DT_FLOAT") +
      node_text("product", "Mul", {"input", "w"}) + node_text("twice", "AddV2", {"w", "w"}) +
      node_text("double_w", "Assign", {"w", "twice"}) + string_constant_text("prefix", "") +
      string_constant_text("key", "weight") + string_constant_text("whole", "") +
      node_text("saved", "RestoreV2", {"prefix", "key", "whole"},
                attr_text("dtypes", "list { type: DT_FLOAT }")) +
      node_text("restore", "Assign", {"w", "saved"}) + variable("greeting", "DT_STRING") +
      string_constant_text("asset", "/where/it/was/trained/greeting.txt") +
      node_text("contents", "ReadFile", {"asset"}) +
      node_text("init", "Assign", {"greeting", "contents"});
  constexpr std::string_view kModel = R"(meta_graphs {
    meta_info_def { tags: 'serve' }
    graph_def { {} versions { producer: 1000 } }
    saver_def { filename_tensor_name: 'prefix:0' restore_op_name: 'restore' }
    asset_file_def { tensor_info { name: 'asset:0' } filename: 'greeting.txt' }
    signature_def { key: 'serving_default' value {
      inputs { key: 'x' value { name: 'input:0' dtype: DT_FLOAT tensor_shape { dim { size: -1 } } } }
      outputs { key: 'y' value { name: 'product:0' dtype: DT_FLOAT } } } }
    signature_def { key: 'greet' value {
      outputs { key: 'text' value { name: 'greeting:0' dtype: DT_STRING } } } }
    {}
  })";
  folder.write(format("{}/saved_model.pbtxt", name), format(kModel, graph, more));
  folder.write(format("{}/assets/greeting.txt", name), "hello");
  save_checkpoint(folder / format("{}/variables/variables", name), {{"weight", tensor(3.f)}});
  return folder / name;
}

}  // namespace brook::testing
