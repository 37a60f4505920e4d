#include "task/rows/wide_deep.h"

#include <fmt/format.h>

#include <any>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nn/layers/layer.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

const RowInputs& inputs_of(const Pass& pass) {
  return std::any_cast<const RowInputs&>(pass.batch.head_inputs);
}

class WordSumsOp final : public Op {
 public:
  WordSumsOp(Backend& backend, Weight table, bool is_wide, ValueId output)
      : Op(0), table_(table), is_wide_(is_wide), output_(output), touched_(backend) {}

  void forward(const Pass& pass) override {
    const DeviceMatrix output = by_sum(pass.write(output_));
    pass.backend.run(Aggregate{pass.batch.on_device(picks(pass).forward),
                               pass.parameters.value(table_),
                               {.addend = is_wide_ ? ConstMatrix(output) : ConstMatrix{}},
                               output});
  }

  void backward(const Pass& pass) override {
    const Slice<std::uint32_t> categories = inputs_of(pass).categories;
    const DeviceMatrix rows = {touched_.reset(categories.count * table_.cols), categories.count, table_.cols};
    pass.backend.run(Aggregate{
        pass.batch.on_device(picks(pass).backward), by_sum(pass.whole_gradient(output_)), {}, rows});
    pass.parameters.set_gradient(
        {table_, pass.batch.buffer.host(categories), pass.batch.buffer.device(categories), rows});
  }

 private:
  const Picks& picks(const Pass& pass) const {
    return is_wide_ ? inputs_of(pass).wide : inputs_of(pass).fields;
  }
  DeviceMatrix by_sum(DeviceMatrix matrix) const {
    return {matrix.data, matrix.size() / table_.cols, table_.cols};
  }

  Weight table_;
  bool is_wide_;
  ValueId output_;
  DeviceArray<float> touched_;
};

void add_sums(OpList& list, Weight table, bool is_wide, ValueId output) {
  if (table.rows > list.sparse_rows) list.parameters->learn_by_row(table);
  list.add(std::make_unique<WordSumsOp>(*list.backend, table, is_wide, output),
           {.kind = OpLabel::Kind::embedding, .out = list.values[output].width});
}

// The sum of `table`'s rows for each of the `fields` columns of words, side by side.
ValueId add_field_vectors(OpList& list, Weight table, std::size_t fields) {
  const ValueId output = list.add_value(0, fields * table.cols, true);
  add_sums(list, table, false, output);
  return output;
}

// A term for each kind of input, which together are one linear layer.
std::vector<Factors> first_terms(OpList& list, const ModelConfig& config, const ModelShape& shape,
                                 std::optional<ValueId> numbers, double bound) {
  constexpr double kDeviation = 0.1;
  const OwnShape& rows = shape.own;
  std::vector<Factors> terms;
  const auto add = [&](const std::string& name, ValueId input) {
    terms.push_back({input, list.parameters->matrix("deep.0." + name + ".weight", list.values[input].width,
                                                    config.deep[0], bound)});
  };
  if (numbers) add("numbers", *numbers);
  if (rows.fields > 0) {
    add("words", add_field_vectors(list,
                                   list.parameters->vectors("deep.embedding.weight", rows.sparse_width,
                                                            config.embedding, kDeviation),
                                   rows.fields));
  }
  for (std::size_t column = 0; column < shape.vector_types.size(); ++column)
    add(fmt::format("nodes.{}", column), add_pick(list, column, list.outputs[shape.vector_types[column]]));
  return terms;
}

}  // namespace

EpilogueSpec first_deep_epilogue(OpList& list, const ModelConfig& config, double bound) {
  return {.bias = list.parameters->bias("deep.0.bias", config.deep[0], bound),
          .activation = config.activation,
          .keep = keep_for_rate(config.dropout),
          .dropout_layer = 1};
}

ValueId add_later_deep_layers(OpList& list, const ModelConfig& config, ValueId hidden,
                              EpilogueSpec epilogue) {
  for (std::size_t index = 1; index < config.deep.size(); ++index) {
    ++list.layer;
    ++epilogue.dropout_layer;
    hidden =
        add_affine(list, fmt::format("deep.{}", index), 0,
                   {.dense = hidden, .dense_width = config.deep[index - 1]}, config.deep[index], epilogue);
  }
  return hidden;
}

ValueId add_wide_deep(OpList& list, const ModelConfig& config, const ModelShape& shape) {
  const OwnShape& rows = shape.own;
  Parameters& parameters = *list.parameters;
  const std::size_t layers_before = shape.vector_types.empty() ? 0 : config.layers;
  std::optional<ValueId> numbers;
  if (rows.dense_width > 0) numbers = list.add_value(0, rows.dense_width, false, Value::Source::features);

  const double bound = linear_bound(rows.dense_width + rows.fields * config.embedding +
                                    shape.vector_types.size() * config.hidden);
  std::vector<Factors> terms = first_terms(list, config, shape, numbers, bound);
  const EpilogueSpec epilogue = first_deep_epilogue(list, config, bound);
  list.layer = layers_before + 1;
  const ValueId hidden =
      add_later_deep_layers(list, config, add_linear(list, 0, std::move(terms), epilogue), epilogue);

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
    add_sums(list, parameters.tensor("wide.words.weight", {rows.sparse_width, shape.outputs}, 0), true,
             output);
  return output;
}

}  // namespace gnntrain
