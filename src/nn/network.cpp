#include "nn/network.h"

#include "base/trace.h"

namespace gnntrain {

Pass Network::pass_over(const Batch& batch) {
  while (kept_bags_.size() <= batch.types.size()) kept_bags_.emplace_back(*list_.backend);
  return {*list_.backend, *list_.parameters, list_.values, kept_bags_, batch, inputs_, list_.training};
}

void Network::run(std::size_t index, void (Op::*direction)(const Pass&), Pass& pass) {
  Op& op = *list_.ops[index];
  pass.type = op.label().type;
  pass.relation = op.label().relation;
  const Span span(op.label().kind_name(), TraceEvent::Kind::op);
  (op.*direction)(pass);
  if (clock_ != nullptr) clock_->charge(index);
}

Network::Output Network::forward(const Batch& batch, std::uint64_t seed, std::uint64_t step) {
  inputs_.unpack(batch);
  if (clock_ != nullptr) clock_->charge(op_count());
  Pass pass = pass_over(batch);
  pass.seed = seed;
  pass.step = step;
  for (std::size_t index = 0; index < op_count(); ++index) run(index, &Op::forward, pass);
  const ValueId output = list_.values.size() - 1;
  return {pass.read_all(output), pass.gradient(output)};
}

void Network::backward(const Batch& batch) {
  Pass pass = pass_over(batch);
  for (Value& value : list_.values) {
    value.gradient_rows = 0;
    value.along_edges = {};
  }
  list_.values.back().gradient_rows = pass.gradient(list_.values.size() - 1).rows;
  for (std::size_t index = list_.ops.size(); index-- > 0;) run(index, &Op::backward, pass);
}

void Network::begin_level(std::size_t level, std::span<const std::size_t> rows) {
  for (Value& value : list_.values) {
    if (value.last_level > level) value.data.release();
  }
  for (Value& value : list_.values) {
    const bool is_table = value.level == level && value.last_level < level;
    if (is_table && value.source == Value::Source::computed)
      value.data.reset_anywhere(value.floats_for(rows[value.type]));
  }
}

ConstMatrix Network::infer(const Batch& batch, const Chunk& chunk) {
  inputs_.unpack(batch);
  Pass pass = pass_over(batch);
  pass.chunk = &chunk;
  pass.type = chunk.type;
  for (const std::unique_ptr<Op>& op : list_.ops) {
    pass.relation = op->label().relation;
    if (op->level() == chunk.level && op->label().type == chunk.type) op->forward(pass);
  }
  return chunk.level == 0 ? pass.read(list_.outputs[chunk.type], 0) : ConstMatrix{};
}

ConstMatrix Network::infer(const Batch& batch, std::size_t type) {
  inputs_.unpack(batch);
  Pass pass = pass_over(batch);
  for (std::size_t index = 0; index < op_count(); ++index) run(index, &Op::forward, pass);
  return pass.read_all(list_.outputs[type]);
}

void Network::release() {
  for (Value& value : list_.values) {
    value.data.release();
    value.gradient.release();
  }
}

}  // namespace gnntrain
