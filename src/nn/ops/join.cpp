#include "base/error.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class JoinOp final : public Op {
 public:
  JoinOp(std::size_t level, std::optional<ValueId> dense, bool dropped, ValueId output)
      : Op(level), dense_(dense), dropped_(dropped), output_(output) {}

  void forward(const Pass& pass) override {
    SparseRows bags = pass.batch.on_device(pass.nodes().bags);
    if (dropped_) bags.weights = pass.kept_bag_weights().data();
    pass.backend.run(
        JoinColumns{dense_ ? pass.read(*dense_, level()) : ConstMatrix{}, bags, pass.write(output_)});
  }

  void backward(const Pass& /*pass*/) override {}

 private:
  std::optional<ValueId> dense_;
  bool dropped_;
  ValueId output_;
};

}  // namespace

ValueId add_join(OpList& list, std::size_t level, std::optional<ValueId> dense, bool dropped,
                 std::size_t width) {
  if (dense) {
    require(!list.values[*dense].has_gradient, "joining features has no backward pass");
    list.note_read(*dense, level, level);
  }
  list.needs(level).bags = true;
  const ValueId output = list.add_value(level, width, false);
  list.add(std::make_unique<JoinOp>(level, dense, dropped, output),
           {.kind = OpLabel::Kind::add, .out = width});
  return output;
}

}  // namespace gnntrain
