#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class AggregateMaxOp final : public Op {
 public:
  AggregateMaxOp(Backend& backend, std::size_t level, ValueId input, ValueId output)
      : Op(level), input_(input), output_(output), ties_(backend) {}

  void forward(const Pass& pass) override {
    const DeviceMatrix output = pass.write(output_);
    pass.backend.run(
        AggregateMax{pass.edges(level()), pass.read_all(input_), output,
                     pass.values[input_].has_gradient ? ties_.reset(output.size()) : DevicePtr<float>()});
  }

  void backward(const Pass& pass) override {
    if (!pass.values[input_].has_gradient) return;
    const auto [total, rows_to_add] = pass.claim_gradient(input_);
    pass.backend.run(AggregateMaxBackward{pass.batch.on_device(pass.block(level()).transposed),
                                          pass.read_all(input_), pass.read_all(output_).data, ties_.data(),
                                          pass.whole_gradient(output_).data, total, rows_to_add});
  }

 private:
  ValueId input_;
  ValueId output_;
  DeviceArray<float> ties_;
};

}  // namespace

ValueId add_aggregate_max(OpList& list, std::size_t level, ValueId input) {
  const OpLabel label = {.kind = OpLabel::Kind::aggregate,
                         .out = list.values[input].width,
                         .passes_gradient = list.values[input].has_gradient};
  list.note_read(input, level + 1, level);
  list.needs(level).edges = true;
  list.needs(level).transposed_edges |= label.passes_gradient;
  const ValueId output = list.add_value(level, label.out, label.passes_gradient);
  list.add(std::make_unique<AggregateMaxOp>(*list.backend, level, input, output), label);
  return output;
}

}  // namespace gnntrain
