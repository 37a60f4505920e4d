#include "task/timed/timed_head.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "nn/layers/layer.h"
#include "nn/ops/ops.h"
#include "task/rows/wide_deep.h"

namespace gnntrain {

namespace {

// A node's share of the first layer is worked out once, however many rows name it.
ValueId add_role(OpList& list, const ModelConfig& config, const ModelShape& shape, std::size_t role,
                 double bound) {
  const std::size_t type = shape.vector_types[role];
  const Scope rows = std::exchange(list.scope, {.type = type});
  const auto weight = [&](const char* name, std::size_t width, double limit) {
    return list.parameters->matrix(fmt::format("deep.0.{}.{}.weight", name, role), width, config.deep[0],
                                   limit);
  };
  // With a history the model starts from its exact figures, and takes up the sampled vector as that helps.
  const std::size_t width = shape.inputs[type].history_width;
  std::vector<Factors> terms = {{list.outputs[type], weight("nodes", config.hidden, width > 0 ? 0 : bound)}};
  if (width > 0)
    terms.push_back(
        {list.add_value(0, width, false, Value::Source::history), weight("history", width, bound)});
  const ValueId share = add_linear(list, 0, std::move(terms), {});
  list.scope = rows;
  return add_pick(list, role, share);
}

}  // namespace

ValueId add_timed_head(OpList& list, const ModelConfig& config, const ModelShape& shape) {
  const OwnShape& own = shape.own;
  Parameters& parameters = *list.parameters;
  std::size_t inputs = own.dense_width + own.history_width + 1;
  for (const std::size_t type : shape.vector_types)
    inputs += config.hidden + shape.inputs[type].history_width;
  const double bound = linear_bound(inputs);
  list.layer = (shape.vector_types.empty() ? 0 : config.layers) + 1;

  std::vector<ValueId> terms;
  for (std::size_t role = 0; role < shape.vector_types.size(); ++role)
    terms.push_back(add_role(list, config, shape, role, bound));
  if (own.history_width > 0)
    terms.push_back(
        add_linear(list, 0,
                   {{list.add_value(0, own.history_width, false, Value::Source::history),
                     parameters.matrix("deep.0.pairs.weight", own.history_width, config.deep[0], bound)}},
                   {}));
  std::optional<ValueId> numbers;
  if (own.dense_width > 0) {
    numbers = list.add_value(0, own.dense_width, false, Value::Source::features);
    terms.push_back(add_linear(
        list, 0,
        {{*numbers, parameters.matrix("deep.0.numbers.weight", own.dense_width, config.deep[0], bound)}},
        {}));
  }
  if (own.sparse_width > 0)
    terms.push_back(add_bag(list, 0,
                            parameters.matrix("deep.0.words.weight", own.sparse_width, config.deep[0], bound),
                            false, {}));
  const EpilogueSpec epilogue = first_deep_epilogue(list, config, bound);
  const ValueId hidden =
      add_later_deep_layers(list, config, add_sum(list, 0, std::move(terms), epilogue), epilogue);
  ++list.layer;
  const ValueId deep = add_affine(list, "deep.out", 0, {.dense = hidden, .dense_width = config.deep.back()},
                                  shape.outputs, {});
  if (config.type != ModelType::wide_deep) return deep;

  parameters.begin_wide_part();
  terms = {deep};
  if (numbers)
    terms.push_back(add_linear(
        list, 0, {{*numbers, parameters.matrix("wide.numbers.weight", own.dense_width, shape.outputs, 0)}},
        {}));
  if (own.sparse_width > 0)
    terms.push_back(add_bag(
        list, 0, parameters.matrix("wide.words.weight", own.sparse_width, shape.outputs, 0), false, {}));
  return add_sum(list, 0, std::move(terms), {});
}

}  // namespace gnntrain
