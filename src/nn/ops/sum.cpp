#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class SumOp final : public Op {
 public:
  SumOp(Backend& backend, std::size_t level, std::vector<ValueId> terms, const EpilogueSpec& epilogue,
        ValueId output)
      : Op(level), terms_(std::move(terms)), epilogue_(backend, epilogue), output_(output) {}

  void forward(const Pass& pass) override {
    const DeviceMatrix output = pass.write(output_);
    ConstMatrix so_far = terms_.size() > 1 ? pass.read(terms_[0], level()) : ConstMatrix{};
    for (std::size_t index = 1; index + 1 < terms_.size(); ++index) {
      pass.backend.run(Elementwise{pass.read(terms_[index], level()), {.addend = so_far}, output});
      so_far = output;
    }
    Epilogue epilogue = epilogue_.for_kernel(pass, output);
    epilogue.addend = so_far;
    pass.backend.run(Elementwise{pass.read(terms_.back(), level()), epilogue, output});
  }

  void backward(const Pass& pass) override {
    if (!pass.values[output_].has_gradient) return;
    const ConstMatrix gradient = epilogue_.undo(pass, output_);
    for (const ValueId term : terms_) pass.add_gradient(term, gradient);
  }

 private:
  std::vector<ValueId> terms_;
  EpilogueState epilogue_;
  ValueId output_;
};

}  // namespace

ValueId add_sum(OpList& list, std::size_t level, std::vector<ValueId> terms, const EpilogueSpec& epilogue) {
  OpLabel label = {.kind = OpLabel::Kind::add, .out = list.values[terms.front()].width};
  for (const ValueId term : terms) {
    list.note_read(term, level, level);
    label.passes_gradient |= list.values[term].has_gradient;
  }
  const ValueId output = list.add_value(level, label.out, label.passes_gradient || epilogue.bias);
  list.add(std::make_unique<SumOp>(*list.backend, level, std::move(terms), epilogue, output), label);
  return output;
}

}  // namespace gnntrain
