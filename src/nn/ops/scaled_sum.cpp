#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class ScaledSumOp final : public Op {
 public:
  ScaledSumOp(Backend& backend, std::size_t level, Weight excess, ValueId scaled, ValueId addend,
              const EpilogueSpec& epilogue, ValueId output)
      : Op(level),
        excess_(excess),
        scaled_(scaled),
        addend_(addend),
        epilogue_(backend, epilogue),
        output_(output) {}

  void forward(const Pass& pass) override {
    const DeviceMatrix output = pass.write(output_);
    Epilogue epilogue = epilogue_.for_kernel(pass, output);
    epilogue.addend = pass.read(addend_, level());
    pass.backend.run(
        ScaleRows{pass.read(scaled_, level()), pass.parameters.value(excess_).data, epilogue, output});
  }

  void backward(const Pass& pass) override {
    const ConstMatrix gradient = epilogue_.undo(pass, output_);
    pass.backend.run(Dot{gradient, pass.read(scaled_, level()).data, pass.parameters.gradient(excess_).data});
    pass.add_gradient(addend_, gradient);
    if (!pass.values[scaled_].has_gradient) return;
    const auto [total, rows_to_add] = pass.claim_gradient(scaled_, gradient.rows);
    pass.backend.run(ScaleRows{
        gradient, pass.parameters.value(excess_).data, {.addend = total.slice(0, rows_to_add)}, total});
  }

 private:
  Weight excess_;
  ValueId scaled_;
  ValueId addend_;
  EpilogueState epilogue_;
  ValueId output_;
};

}  // namespace

ValueId add_scaled_sum(OpList& list, std::size_t level, Weight excess, ValueId scaled, ValueId addend,
                       const EpilogueSpec& epilogue) {
  list.note_read(scaled, level, level);
  list.note_read(addend, level, level);
  const OpLabel label = {
      .kind = OpLabel::Kind::add, .out = list.values[scaled].width, .passes_gradient = true};
  const ValueId output = list.add_value(level, label.out, true);
  list.add(std::make_unique<ScaledSumOp>(*list.backend, level, excess, scaled, addend, epilogue, output),
           label);
  return output;
}

}  // namespace gnntrain
