#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class AggregateOp final : public Op {
 public:
  AggregateOp(Backend& backend, std::size_t level, ValueId input, const EpilogueSpec& epilogue,
              ValueId output)
      : Op(level), input_(input), epilogue_(backend, epilogue), output_(output) {}

  void forward(const Pass& pass) override {
    const MixedMatrix output = pass.write_mixed(output_);
    pass.backend.run(Aggregate{pass.edges(level()), pass.read_all_mixed(input_),
                               epilogue_.for_kernel(pass, output), output});
  }

  void backward(const Pass& pass) override {
    if (!pass.values[output_].has_gradient) return;
    const ConstMatrix gradient = epilogue_.undo(pass, output_);
    if (!pass.values[input_].has_gradient) return;
    const SparseRows transposed = pass.batch.on_device(pass.block(level()).transposed);
    if (Value& input = pass.values[input_]; input.epilogue != nullptr && input.first_reader == this) {
      input.along_edges = {transposed, gradient};
      return;
    }
    const auto [total, rows_to_add] = pass.claim_gradient(input_);
    pass.backend.run(Aggregate{transposed, gradient, {.addend = total.slice(0, rows_to_add)}, total});
  }

 private:
  ValueId input_;
  EpilogueState epilogue_;
  ValueId output_;
};

class AggregatePlusOp final : public Op {
 public:
  AggregatePlusOp(std::size_t level, ValueId input, ValueId addend, ValueId output)
      : Op(level), input_(input), addend_(addend), output_(output) {}

  void forward(const Pass& pass) override {
    pass.backend.run(Aggregate{pass.edges(level()),
                               pass.read_all(input_),
                               {.addend = pass.read(addend_, level())},
                               pass.write(output_)});
  }

  void backward(const Pass& pass) override {
    const ConstMatrix gradient = pass.whole_gradient(output_);
    pass.add_gradient(addend_, gradient);
    const auto [total, rows_to_add] = pass.claim_gradient(input_);
    pass.backend.run(Aggregate{pass.batch.on_device(pass.block(level()).transposed),
                               gradient,
                               {.addend = total.slice(0, rows_to_add)},
                               total});
  }

 private:
  ValueId input_;
  ValueId addend_;
  ValueId output_;
};

class AggregateAndJoinOp final : public Op {
 public:
  AggregateAndJoinOp(std::size_t level, ValueId input, ValueId output)
      : Op(level), input_(input), output_(output) {}

  void forward(const Pass& pass) override {
    const Value& input = pass.values[input_];
    const ConstMixed rows = pass.read_all_mixed(input_);
    const Epilogue epilogue = input.is_finished_by_reader
                                  ? input.epilogue->for_kernel(pass, {{}, rows.rows, rows.cols})
                                  : Epilogue{};
    pass.backend.run(AggregateAndJoin{pass.edges(level()), rows, epilogue, pass.write_mixed(output_)});
  }

  void backward(const Pass& pass) override {
    pass.values[input_].along_edges = {pass.batch.on_device(pass.block(level()).transposed),
                                       pass.whole_gradient(output_), true};
  }

 private:
  ValueId input_;
  ValueId output_;
};

}  // namespace

ValueId add_aggregate(OpList& list, std::size_t level, ValueId input, EpilogueSpec epilogue,
                      std::optional<ValueId> onto) {
  const bool has_gradient = list.values[input].has_gradient;
  // Features are summed before they are rounded, as they would be by pushdown.
  list.note_read(input, level + 1, level, list.values[input].source == Value::Source::computed);
  list.needs(level).edges = true;
  list.needs(level).transposed_edges |= has_gradient;
  epilogue.adds = onto.has_value();
  const ValueId output =
      onto ? list.note_added_to(*onto)
           : list.add_mixed_value(level, list.values[input].width, has_gradient || epilogue.bias);
  list.add(
      std::make_unique<AggregateOp>(*list.backend, level, input, epilogue, output),
      {.kind = OpLabel::Kind::aggregate, .out = list.values[input].width, .passes_gradient = has_gradient});
  return output;
}

ValueId add_aggregate_plus(OpList& list, std::size_t level, ValueId input, ValueId addend) {
  const std::size_t width = list.values[input].width;
  list.note_read(input, level + 1, level);
  list.note_read(addend, level, level);
  list.needs(level).edges = true;
  list.needs(level).transposed_edges |= list.training;
  const ValueId output = list.add_value(level, width, true);
  list.add(std::make_unique<AggregatePlusOp>(level, input, addend, output),
           {.kind = OpLabel::Kind::aggregate, .out = width, .passes_gradient = list.training});
  return output;
}

ValueId add_aggregate_and_join(OpList& list, std::size_t level, ValueId input) {
  const std::size_t width = list.values[input].width;
  list.values[input].is_finished_by_reader = list.values[input].epilogue->needs_no_slope();
  list.note_read(input, level + 1, level, true);
  list.needs(level).edges = list.needs(level).transposed_edges = true;
  const ValueId output = list.add_mixed_value(level, 2 * width, true);
  list.add(std::make_unique<AggregateAndJoinOp>(level, input, output),
           {.kind = OpLabel::Kind::aggregate, .out = width, .passes_gradient = true});
  return output;
}

}  // namespace gnntrain
