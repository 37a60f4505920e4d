#include "nn/op_list.h"

#include <algorithm>
#include <utility>

namespace gnntrain {

ValueId OpList::add_value(std::size_t level, std::size_t width, bool has_gradient, Value::Source source) {
  values.push_back({.source = source,
                    .level = level,
                    .type = scope.type_at(level),
                    .width = width,
                    .has_gradient = has_gradient && training,
                    .last_level = level,
                    .data = DeviceArray<float>(*backend),
                    .gradient = DeviceArray<float>(*backend)});
  return values.size() - 1;
}

void OpList::add(std::unique_ptr<Op> op, OpLabel label) {
  label.layer = layer;
  label.type = scope.type_at(op->level());
  label.relation = scope.relation;
  op->set_label(label);
  needs(op->level());
  for (const ValueId id : std::exchange(reads, {})) {
    const Op*& first = values[id].first_reader;
    if (first == nullptr || first->level() < op->level()) first = op.get();
  }
  const auto lower =
      std::ranges::find_if(ops, [&](const auto& other) { return other->level() < op->level(); });
  ops.insert(lower, std::move(op));
}

void OpList::note_read(ValueId id, std::size_t rows_level, std::size_t op_level) {
  Value& value = values[id];
  reads.push_back(id);
  value.last_level = std::min(value.last_level, op_level);
  if (value.source == Value::Source::features) needs(rows_level).dense = true;
  if (value.source == Value::Source::reduced_features) needs(rows_level).reduced = true;
  if (value.source == Value::Source::joined_features)
    reads_joined = needs(rows_level).dense = needs(rows_level).reduced = true;
}

LevelNeeds& OpList::needs(std::size_t level) {
  plan.resize(std::max(plan.size(), level + 1));
  return plan[level];
}

}  // namespace gnntrain
