#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class SumOp final : public Op {
 public:
  SumOp(Backend& backend, std::size_t level, std::vector<ValueId> terms, const Finish& finish, ValueId output)
      : Op(level), terms_(std::move(terms)), finisher_(backend, finish), output_(output) {}

  void forward(const Pass& pass) override {
    const DeviceMatrix output = pass.write(output_);
    ConstMatrix so_far = terms_.size() > 1 ? pass.read(terms_[0], level()) : ConstMatrix{};
    for (std::size_t index = 1; index + 1 < terms_.size(); ++index) {
      pass.backend.run(Elementwise{pass.read(terms_[index], level()), {.addend = so_far}, output});
      so_far = output;
    }
    Epilogue epilogue = finisher_.epilogue(pass, output);
    epilogue.addend = so_far;
    pass.backend.run(Elementwise{pass.read(terms_.back(), level()), epilogue, output});
  }

  void backward(const Pass& pass) override {
    if (!pass.values[output_].has_gradient) return;
    const ConstMatrix gradient = finisher_.undo(pass, output_);
    for (const ValueId term : terms_) pass.add_gradient(term, gradient);
  }

 private:
  std::vector<ValueId> terms_;
  Finisher finisher_;
  ValueId output_;
};

}  // namespace

ValueId add_sum(OpList& list, std::size_t level, std::vector<ValueId> terms, const Finish& finish) {
  OpLabel label = {.kind = OpLabel::Kind::add, .out = list.values[terms.front()].width};
  for (const ValueId term : terms) {
    list.note_read(term, level, level);
    label.passes_gradient |= list.values[term].has_gradient;
  }
  const ValueId output = list.add_value(level, label.out, label.passes_gradient || finish.bias);
  list.add(std::make_unique<SumOp>(*list.backend, level, std::move(terms), finish, output), label);
  return output;
}

}  // namespace gnntrain
