#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

struct NormWeights {
  Weight weight;
  Weight running_means;  // These two are batch norm's.
  Weight running_variances;
};

class NormOp final : public Op {
 public:
  NormOp(Backend& backend, std::size_t level, Norm norm, ValueId input, const NormWeights& weights,
         const EpilogueSpec& epilogue, ValueId output)
      : Op(level),
        norm_(norm),
        input_(input),
        weights_(weights),
        epilogue_(backend, epilogue),
        output_(output),
        room_(backend) {}

  void forward(const Pass& pass) override {
    const Parameters& parameters = pass.parameters;
    const DeviceMatrix output = pass.write(output_);
    const std::size_t groups = norm_ == Norm::batch ? output.cols : output.rows;
    const DevicePtr<float> room = room_.reset(2 * groups);
    statistics_ = {room, room + groups};
    pass.backend.run(ApplyNorm{norm_, pass.read(input_, level()), parameters.value(weights_.weight).data,
                               statistics_, epilogue_.for_kernel(pass, output), output, pass.training(),
                               parameters.value(weights_.running_means).data,
                               parameters.value(weights_.running_variances).data});
  }

  void backward(const Pass& pass) override {
    const ConstMatrix gradient = epilogue_.undo(pass, output_);
    const auto [total, rows_to_add] = pass.claim_gradient(input_);
    pass.backend.run(ApplyNormBackward{
        norm_, pass.read(input_, level()), pass.parameters.value(weights_.weight).data, statistics_, gradient,
        epilogue_.bias_gradient(pass), pass.parameters.gradient(weights_.weight).data, total, rows_to_add});
  }

 private:
  Norm norm_;
  ValueId input_;
  NormWeights weights_;
  EpilogueState epilogue_;
  ValueId output_;
  DeviceArray<float> room_;
  NormStatistics statistics_;
};

}  // namespace

ValueId add_norm(OpList& list, Norm norm, const std::string& name, ValueId input, EpilogueSpec epilogue) {
  Parameters& parameters = *list.parameters;
  const std::size_t level = list.values[input].level;
  const std::size_t width = list.values[input].width;
  const std::string prefix = name + (norm == Norm::batch ? ".module." : ".");
  NormWeights weights = {parameters.ones(prefix + "weight", width)};
  epilogue.bias = parameters.bias(prefix + "bias", width, 0);
  if (norm == Norm::batch) {
    weights.running_means = parameters.statistic(prefix + "running_mean", width, 0);
    weights.running_variances = parameters.statistic(prefix + "running_var", width, 1);
  }
  list.note_read(input, level, level);
  const ValueId output = list.add_value(level, width, true);
  list.add(std::make_unique<NormOp>(*list.backend, level, norm, input, weights, epilogue, output),
           {.kind = OpLabel::Kind::norm, .out = width, .passes_gradient = true});
  return output;
}

}  // namespace gnntrain
