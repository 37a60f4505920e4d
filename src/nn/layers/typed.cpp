#include "nn/layers/typed.h"

#include "nn/ops/ops.h"

namespace gnntrain {

ValueId add_for_each_relation(OpList& list, const ModelShape& shape, const TypedInputs& inputs,
                              const Layer& layer, FunctionRef<ValueId(const Layer&)> add_one) {
  const std::size_t type = list.scope.type;
  std::vector<ValueId> parts;
  for (std::size_t index = 0; index < shape.relations.size(); ++index) {
    const Relation& relation = shape.relations[index];
    if (relation.target_type != type) continue;
    list.scope = {layer.level, type, index, relation.source_type};
    Layer part = layer;
    part.name = layer.name_of("convs.<" + shape.inputs[relation.source_type].name + "___" + relation.name +
                              "___" + shape.inputs[type].name + '>');
    part.input = inputs[relation.source_type];
    part.bipartite = relation.source_type != type;
    part.epilogue = {};
    parts.push_back(add_one(part));
  }
  list.scope = {.type = type};
  if (parts.empty()) {
    parts.push_back(add_undeferred(list, layer.level, layer.own.dense.value()));
  } else if (layer.config->reduction() == Reduction::sum_with_loops) {
    const std::size_t in = layer.own.width();
    const Weight root = list.parameters->matrix(layer.name_of("roots." + shape.inputs[type].name + ".weight"),
                                                in, layer.width, glorot(in, layer.width));
    parts.push_back(add_transform(list, layer.level, layer.own, root, {}));
  }
  return add_sum(list, layer.level, std::move(parts), layer.epilogue);
}

}  // namespace gnntrain
