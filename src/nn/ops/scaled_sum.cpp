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

class ScalingOp final : public Op {
 public:
  ScalingOp(Backend& backend, std::size_t level, ValueId input, float factor, ValueId output)
      : Op(level), input_(input), excess_(backend), output_(output) {
    excess_.upload(std::vector{factor - 1});
  }

  void forward(const Pass& pass) override {
    pass.backend.run(ScaleRows{pass.read(input_, level()), excess_.data(), {}, pass.write(output_)});
  }

  void backward(const Pass& pass) override {
    const ConstMatrix gradient = pass.whole_gradient(output_);
    const auto [total, rows_to_add] = pass.claim_gradient(input_, gradient.rows);
    pass.backend.run(ScaleRows{gradient, excess_.data(), {.addend = total.slice(0, rows_to_add)}, total});
  }

 private:
  ValueId input_;
  DeviceArray<float> excess_;
  ValueId output_;
};

}  // namespace

ValueId add_scaling(OpList& list, ValueId input, float factor) {
  const std::size_t level = list.values[input].level;
  list.note_read(input, level, level);
  const OpLabel label = {
      .kind = OpLabel::Kind::add, .out = list.values[input].width, .passes_gradient = true};
  const ValueId output = list.add_value(level, label.out, true);
  list.add(std::make_unique<ScalingOp>(*list.backend, level, input, factor, output), label);
  return output;
}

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
