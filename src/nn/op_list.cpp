#include "nn/op_list.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace gnntrain {

ValueId OpList::add_value(std::size_t level, std::size_t width, bool has_gradient, Value::Source source) {
  values.push_back({.source = source,
                    .level = level,
                    .type = scope.type_at(level),
                    .relation = scope.relation,
                    .width = width,
                    .has_gradient = has_gradient && training,
                    .last_level = level,
                    .is_bf16 = bf16 && source != Value::Source::computed,
                    .data = DeviceArray<float>(*backend),
                    .gradient = DeviceArray<float>(*backend)});
  return values.size() - 1;
}

ValueId OpList::add_mixed_value(std::size_t level, std::size_t width, bool has_gradient) {
  const ValueId id = add_value(level, width, has_gradient);
  values[id].is_bf16 = bf16 && width % 2 == 0;
  return id;
}

void OpList::add(std::unique_ptr<Op> op, OpLabel label) {
  label.layer = layer;
  label.type = scope.type_at(op->level());
  label.relation = scope.relation;
  label.source_type = scope.type_at(op->level() + 1);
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

void OpList::note_read(ValueId id, std::size_t rows_level, std::size_t op_level, bool takes_bf16) {
  Value& value = values[id];
  require(value.source != Value::Source::deferred, "only a product can read a deferred encoding");
  value.is_bf16 &= takes_bf16;
  reads.push_back(id);
  value.last_level = std::min(value.last_level, op_level);
  if (value.source == Value::Source::features) needs(rows_level).dense = true;
  if (value.source == Value::Source::reduced_features) needs(rows_level).reduced = true;
  if (value.source == Value::Source::shares) needs(rows_level).shares = true;
  if (value.source == Value::Source::joined_features)
    reads_joined = needs(rows_level).dense = needs(rows_level).reduced = true;
}

ValueId OpList::note_added_to(ValueId id) {
  values[id].is_bf16 = false;
  values[id].epilogue = nullptr;
  return id;
}

void OpList::finish() {
  for (const ValueId output : outputs) {
    if (output < values.size() && values[output].source == Value::Source::computed)
      values[output].is_bf16 = false;
  }
  const auto needs_floats = [](const Value& value) {
    return value.source != Value::Source::computed && !value.is_bf16;
  };
  const bool may_round = bf16 && std::ranges::none_of(values, needs_floats);
  for (LevelNeeds& level : plan) level.may_round = may_round;
}

LevelNeeds& OpList::needs(std::size_t level) {
  plan.resize(std::max(plan.size(), level + 1));
  return plan[level];
}

}  // namespace gnntrain
