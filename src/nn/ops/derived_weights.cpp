// Ops that make weights of weights. They read no node, and come before the ops that use their results.

#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class WeightCopyOp final : public Op {
 public:
  WeightCopyOp(std::size_t level, Weight shared, Weight copy) : Op(level), shared_(shared), copy_(copy) {}

  void forward(const Pass& pass) override {
    const Parameters& parameters = pass.parameters;
    pass.backend.run(Elementwise{parameters.value(shared_), {}, parameters.value(copy_)});
    if (!pass.training()) return;
    const DeviceMatrix total = parameters.gradient(shared_);
    pass.backend.zero(total.data.as<std::byte>(), total.size() * sizeof(float));
  }

  void backward(const Pass& pass) override {
    const DeviceMatrix total = pass.parameters.gradient(shared_);
    pass.backend.run(Elementwise{pass.parameters.gradient(copy_), {.addend = total}, total});
  }

 private:
  Weight shared_;
  Weight copy_;
};

class WeightMixOp final : public Op {
 public:
  WeightMixOp(std::size_t level, Weight coefficients, Weight bases, Weight mix)
      : Op(level), coefficients_(coefficients), bases_(bases), mix_(mix) {}

  void forward(const Pass& pass) override {
    const LinearTerm term = term_of(pass.parameters);
    pass.backend.run(Linear{{&term, 1}, {}, pass.parameters.value(mix_)});
  }

  void backward(const Pass& pass) override {
    const LinearTerm term = term_of(pass.parameters);
    pass.backend.run(LinearBackward{{&term, 1}, {pass.parameters.gradient(mix_)}});
  }

 private:
  LinearTerm term_of(const Parameters& parameters) const {
    return {parameters.value(coefficients_), parameters.value(bases_), parameters.gradient(bases_),
            parameters.gradient(coefficients_)};
  }

  Weight coefficients_;
  Weight bases_;
  Weight mix_;
};

}  // namespace

Weight add_weight_copy(OpList& list, std::size_t level, Weight shared) {
  const Weight copy = list.parameters->derived(shared.rows, shared.cols);
  list.add(std::make_unique<WeightCopyOp>(level, shared, copy), {.kind = OpLabel::Kind::add});
  return copy;
}

Weight add_weight_mix(OpList& list, std::size_t level, Weight coefficients, Weight bases, std::size_t rows) {
  const Weight mix = list.parameters->derived(1, bases.cols);
  list.add(std::make_unique<WeightMixOp>(level, coefficients, bases, mix), {.kind = OpLabel::Kind::add});
  return mix.reshaped(rows);
}

}  // namespace gnntrain
