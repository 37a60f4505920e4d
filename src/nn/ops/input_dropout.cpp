// Features are not learned, so these ops have nothing to do on the way back.
#include "base/error.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

constexpr std::uint32_t kInputLayer = 0;
constexpr std::uint32_t kDensePart = 0;
constexpr std::uint32_t kSparsePart = 1;

class FeatureDropoutOp final : public Op {
 public:
  FeatureDropoutOp(std::size_t level, ValueId input, std::uint32_t keep, ValueId output)
      : Op(level), input_(input), keep_(keep), output_(output) {}

  void forward(const Pass& pass) override {
    pass.backend.run(Elementwise{pass.read(input_, level()),
                                 {.dropout = pass.dropout(keep_, kInputLayer, kDensePart)},
                                 pass.write(output_)});
  }

  void backward(const Pass& /*pass*/) override {}

 private:
  ValueId input_;
  std::uint32_t keep_;
  ValueId output_;
};

class BagDropoutOp final : public Op {
 public:
  BagDropoutOp(std::size_t level, std::uint32_t keep) : Op(level), keep_(keep) {}

  void forward(const Pass& pass) override {
    const SparseRows bags = pass.batch.on_device(pass.nodes().bags);
    pass.backend.run(DropEntries{bags, pass.dropout(keep_, kInputLayer, kSparsePart),
                                 pass.kept_bag_weights().reset(bags.entries)});
  }

  void backward(const Pass& /*pass*/) override {}

 private:
  std::uint32_t keep_;
};

}  // namespace

ValueId add_feature_dropout(OpList& list, ValueId features, std::uint32_t keep) {
  require(!list.values[features].has_gradient, "input dropout has no backward pass");
  const std::size_t level = list.values[features].level;
  list.note_read(features, level, level);
  const ValueId output = list.add_value(level, list.values[features].width, false);
  list.add(std::make_unique<FeatureDropoutOp>(level, features, keep, output),
           {.kind = OpLabel::Kind::dropout, .out = list.values[output].width});
  return output;
}

void add_bag_dropout(OpList& list, std::size_t level, std::uint32_t keep) {
  list.needs(level).bags = true;
  list.add(std::make_unique<BagDropoutOp>(level, keep), {.kind = OpLabel::Kind::dropout});
}

}  // namespace gnntrain
