#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class AggregateOp final : public Op {
 public:
  AggregateOp(Backend& backend, std::size_t level, ValueId input, const EpilogueSpec& epilogue,
              ValueId output)
      : Op(level), input_(input), epilogue_(backend, epilogue), output_(output) {}

  void forward(const Pass& pass) override {
    const DeviceMatrix output = pass.write(output_);
    pass.backend.run(
        Aggregate{pass.edges(level()), pass.read_all(input_), epilogue_.for_kernel(pass, output), output});
  }

  void backward(const Pass& pass) override {
    if (!pass.values[output_].has_gradient) return;
    const ConstMatrix gradient = epilogue_.undo(pass, output_);
    if (!pass.values[input_].has_gradient) return;
    const auto [total, rows_to_add] = pass.claim_gradient(input_);
    const SparseRows transposed = pass.batch.on_device(pass.block(level()).transposed);
    Value& input = pass.values[input_];
    if (input.epilogue == nullptr || input.first_reader != this)
      return pass.backend.run(
          Aggregate{transposed, gradient, {.addend = total.slice(0, rows_to_add)}, total});
    const EpilogueBackward undo = {input.epilogue->gated(pass, input_), total,
                                   input.epilogue->bias_gradient(pass)};
    pass.backend.run(AggregateGradient{transposed, gradient, rows_to_add, undo});
    input.is_undone = true;
  }

 private:
  ValueId input_;
  EpilogueState epilogue_;
  ValueId output_;
};

}  // namespace

ValueId add_aggregate(OpList& list, std::size_t level, ValueId input, EpilogueSpec epilogue,
                      std::optional<ValueId> onto) {
  const bool has_gradient = list.values[input].has_gradient;
  list.note_read(input, level + 1, level);
  list.needs(level).edges = true;
  list.needs(level).transposed_edges |= has_gradient;
  epilogue.adds = onto.has_value();
  const ValueId output =
      onto ? *onto : list.add_value(level, list.values[input].width, has_gradient || epilogue.bias);
  list.add(
      std::make_unique<AggregateOp>(*list.backend, level, input, epilogue, output),
      {.kind = OpLabel::Kind::aggregate, .out = list.values[input].width, .passes_gradient = has_gradient});
  return output;
}

}  // namespace gnntrain
