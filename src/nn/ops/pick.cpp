#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class PickOp final : public Op {
 public:
  PickOp(Backend& backend, std::size_t role, bool takes_largest, ValueId vectors, ValueId output)
      : Op(0),
        role_(role),
        takes_largest_(takes_largest),
        vectors_(vectors),
        output_(output),
        ties_(backend) {}

  void forward(const Pass& pass) override {
    const SparseRows picks = pass.batch.on_device(pass.batch.roles[role_].forward);
    const DeviceMatrix output = pass.write(output_);
    if (!takes_largest_) return pass.backend.run(Aggregate{picks, pass.read_all(vectors_), {}, output});
    pass.backend.run(AggregateMax{picks, pass.read_all(vectors_), output,
                                  pass.training() ? ties_.reset(output.size()) : DevicePtr<float>()});
  }

  void backward(const Pass& pass) override {
    const SparseRows picks = pass.batch.on_device(pass.batch.roles[role_].backward);
    const auto [total, rows_to_add] = pass.claim_gradient(vectors_);
    const ConstMatrix gradient = pass.whole_gradient(output_);
    if (!takes_largest_)
      return pass.backend.run(Aggregate{picks, gradient, {.addend = total.slice(0, rows_to_add)}, total});
    pass.backend.run(AggregateMaxBackward{picks, pass.read_all(vectors_), pass.read_all(output_).data,
                                          ties_.data(), gradient.data, total, rows_to_add});
  }

 private:
  std::size_t role_;
  bool takes_largest_;
  ValueId vectors_;
  ValueId output_;
  DeviceArray<float> ties_;
};

}  // namespace

ValueId add_pick(OpList& list, std::size_t role, ValueId vectors, bool takes_largest) {
  const std::size_t width = list.values[vectors].width;
  list.note_read(vectors, 0, 0);
  const ValueId output = list.add_value(0, width, true);
  list.add(std::make_unique<PickOp>(*list.backend, role, takes_largest, vectors, output),
           {.kind = OpLabel::Kind::embedding, .out = width});
  return output;
}

}  // namespace gnntrain
