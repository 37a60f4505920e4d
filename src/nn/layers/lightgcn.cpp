// LightGCN (He et al., SIGIR 2020). A layer is x_i <- the sum of x_j / sqrt(d_i d_j), with no weights, and
// the output is the mean of the learned vectors and of all layers' results.
//
// That sum is taken by Horner's rule, h <- x + A h, so that each layer is one aggregation.
#include "nn/layers/layer.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

void add_lightgcn(OpList& list, const ModelShape& shape, const TypedInputs& inputs,
                  const std::vector<std::vector<bool>>& needed) {
  const std::size_t layers = needed.size() - 1;
  std::vector<ValueId> sums(inputs.size());
  for (std::size_t type = 0; type < inputs.size(); ++type) sums[type] = inputs[type].dense.value_or(0);
  for (std::size_t level = layers; level-- > 0;) {
    list.layer = layers - level;
    const std::vector<ValueId> before = sums;
    for (std::size_t type = 0; type < inputs.size(); ++type) {
      if (!needed[level][type]) continue;
      list.scope = {.type = type};
      const ValueId own = inputs[type].dense.value();
      std::optional<ValueId> sum;
      for (std::size_t index = 0; index < shape.relations.size(); ++index) {
        const Relation& relation = shape.relations[index];
        if (relation.target_type != type) continue;
        list.scope = {level, type, index, relation.source_type};
        const ValueId sources = before[relation.source_type];
        sum = sum ? add_aggregate(list, level, sources, {}, sum)
                  : add_aggregate_plus(list, level, sources, own);
      }
      list.scope = {.type = type};
      sums[type] = sum ? *sum : add_sum(list, level, {own}, {});
      if (level == 0) sums[type] = add_scaling(list, sums[type], 1 / static_cast<float>(layers + 1));
    }
  }
  list.layer = 0;
  list.outputs = sums;
}

Reduction lightgcn_edges(const ModelConfig& /*config*/) { return Reduction::symmetric; }

}  // namespace

const LayerType lightgcn_layer = {
    .summary = "LightGCN, for links: learned vectors alone, averaged over the graph",
    .add_all_layers = add_lightgcn,
    .reduction = lightgcn_edges};

}  // namespace gnntrain
