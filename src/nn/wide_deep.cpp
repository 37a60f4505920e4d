#include "nn/wide_deep.h"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace gnntrain {
namespace {

// A term for each kind of input, which together are one linear layer.
std::vector<Factors> first_terms(OpList& list, const ModelConfig& config, const RowShape& rows,
                                 std::optional<ValueId> numbers, double bound) {
  constexpr double kDeviation = 0.1;
  std::vector<Factors> terms;
  const auto add = [&](const std::string& name, ValueId input) {
    terms.push_back({input, list.parameters->matrix("deep.0." + name + ".weight", list.values[input].width,
                                                    config.deep[0], bound)});
  };
  if (numbers) add("numbers", *numbers);
  if (rows.fields > 0) {
    add("words", add_field_vectors(list,
                                   list.parameters->vectors("deep.embedding.weight", rows.categories,
                                                            config.embedding, kDeviation),
                                   rows.fields));
  }
  for (std::size_t column = 0; column < rows.node_types.size(); ++column)
    add(fmt::format("nodes.{}", column),
        add_node_vectors(list, column, list.outputs[rows.node_types[column]]));
  return terms;
}

}  // namespace

void add_wide_deep(OpList& list, const ModelConfig& config, const ModelShape& shape) {
  const RowShape& rows = shape.rows.value();
  Parameters& parameters = *list.parameters;
  const std::size_t layers_before = rows.node_types.empty() ? 0 : config.layers;
  list.scope = {.type = shape.inputs.size()};
  std::optional<ValueId> numbers;
  if (rows.dense_width > 0) numbers = list.add_value(0, rows.dense_width, false, Value::Source::features);

  const double bound = linear_bound(rows.dense_width + rows.fields * config.embedding +
                                    rows.node_types.size() * config.hidden);
  std::vector<Factors> terms = first_terms(list, config, rows, numbers, bound);
  Finish finish = {.bias = parameters.bias("deep.0.bias", config.deep[0], bound),
                   .activation = config.activation,
                   .keep = keep_for_rate(config.dropout),
                   .dropout_layer = 1};
  list.layer = layers_before + 1;
  ValueId hidden = add_linear(list, 0, std::move(terms), finish);
  for (std::size_t index = 1; index < config.deep.size(); ++index) {
    ++list.layer;
    ++finish.dropout_layer;
    hidden = add_affine(list, fmt::format("deep.{}", index), 0,
                        {.dense = hidden, .dense_width = config.deep[index - 1]}, config.deep[index], finish);
  }

  ++list.layer;
  terms = {{hidden, parameters.matrix("deep.out.weight", config.deep.back(), shape.outputs,
                                      linear_bound(config.deep.back()))}};
  parameters.begin_wide_part();
  if (numbers)
    terms.push_back({*numbers, parameters.matrix("wide.numbers.weight", rows.dense_width, shape.outputs, 0)});
  const ValueId output =
      add_linear(list, 0, std::move(terms), {.bias = parameters.bias("wide.bias", shape.outputs, 0)});
  list.layer = 0;
  if (rows.fields > 0)
    add_word_sums(list, parameters.tensor("wide.words.weight", {rows.categories, shape.outputs}, 0), output);
  list.outputs.push_back(output);
}

}  // namespace gnntrain
