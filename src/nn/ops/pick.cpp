#include <memory>

#include "nn/ops/ops.h"

namespace gnntrain {

namespace {

class PickOp final : public Op {
 public:
  PickOp(std::size_t role, ValueId vectors, ValueId output)
      : Op(0), role_(role), vectors_(vectors), output_(output) {}

  void forward(const Pass& pass) override {
    pass.backend.run(Aggregate{pass.batch.on_device(pass.batch.roles[role_].forward),
                               pass.read_all(vectors_),
                               {},
                               pass.write(output_)});
  }

  void backward(const Pass& pass) override {
    const auto [total, rows_to_add] = pass.claim_gradient(vectors_);
    pass.backend.run(Aggregate{pass.batch.on_device(pass.batch.roles[role_].backward),
                               pass.whole_gradient(output_),
                               {.addend = total.slice(0, rows_to_add)},
                               total});
  }

 private:
  std::size_t role_;
  ValueId vectors_;
  ValueId output_;
};

}  // namespace

ValueId add_pick(OpList& list, std::size_t role, ValueId vectors) {
  const std::size_t width = list.values[vectors].width;
  list.note_read(vectors, 0, 0);
  const ValueId output = list.add_value(0, width, true);
  list.add(std::make_unique<PickOp>(role, vectors, output), {.kind = OpLabel::Kind::embedding, .out = width});
  return output;
}

}  // namespace gnntrain
