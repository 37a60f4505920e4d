#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class JoinOp final : public Op {
 public:
  JoinOp(Backend& backend, std::size_t level, std::optional<ValueId> dense, bool dropped, ValueId output)
      : Op(level), dense_(dense), dropped_(dropped), output_(output), dense_gradient_(backend) {}

  void forward(const Pass& pass) override {
    SparseRows bags = pass.batch.on_device(pass.nodes().bags);
    if (dropped_) bags.weights = pass.kept_bag_weights().data();
    pass.backend.run(
        JoinColumns{dense_ ? pass.read(*dense_, level()) : ConstMatrix{}, bags, pass.write(output_)});
  }

  // A learned vector may be among the dense columns. Each relation joins them anew, and adds its part.
  void backward(const Pass& pass) override {
    if (!dense_ || !pass.values[*dense_].has_gradient) return;
    const ConstMatrix gradient = pass.whole_gradient(output_);
    const std::size_t cols = pass.values[*dense_].width;
    const DeviceMatrix part = {dense_gradient_.reset(gradient.rows * cols), gradient.rows, cols};
    pass.backend.run(CopyBlock{gradient, part, part.rows, cols});
    pass.add_gradient(*dense_, part);
  }

 private:
  std::optional<ValueId> dense_;
  bool dropped_;
  ValueId output_;
  DeviceArray<float> dense_gradient_;
};

}  // namespace

ValueId add_join(OpList& list, std::size_t level, std::optional<ValueId> dense, bool dropped,
                 std::size_t width) {
  if (dense) list.note_read(*dense, level, level);
  list.needs(level).bags = true;
  const ValueId output = list.add_value(level, width, dense && list.values[*dense].has_gradient);
  list.add(std::make_unique<JoinOp>(*list.backend, level, dense, dropped, output),
           {.kind = OpLabel::Kind::add, .out = width});
  return output;
}

}  // namespace gnntrain
