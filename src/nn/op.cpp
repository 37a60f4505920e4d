#include "nn/op.h"

namespace gnntrain {

Epilogue EpilogueState::for_kernel(const Pass& pass, MixedMatrix output) {
  Epilogue epilogue = {.activation = spec_.activation};
  if (spec_.bias) epilogue.bias = pass.parameters.value(*spec_.bias).data;
  if (spec_.adds) epilogue.addend = output.floats();
  if (!pass.training()) return epilogue;
  if (spec_.keep < kKeepAll) epilogue.dropout = pass.dropout(spec_.keep, spec_.dropout_layer);
  if (spec_.keep < kKeepAll || spec_.activation == Activation::relu) {
    epilogue.gate = gate_.reset(output.rows * bit_words(output.cols));
  }
  if (!needs_no_slope()) {
    epilogue.slope = slope_.reset(output.size());
  }
  return epilogue;
}

GatedGradient EpilogueState::gated(const Pass& pass, ValueId output) const {
  return {pass.whole_gradient(output), gate_.data(), slope_.data(), Dropout{.keep = spec_.keep}.scale()};
}

DevicePtr<float> EpilogueState::bias_gradient(const Pass& pass) const {
  return spec_.bias ? pass.parameters.gradient(*spec_.bias).data : DevicePtr<float>();
}

ConstMatrix EpilogueState::undo(const Pass& pass, ValueId output) const {
  if (spec_.bias || gate_.data() || slope_.data()) {
    pass.backend.run(EpilogueBackward{gated(pass, output), pass.gradient(output), bias_gradient(pass)});
  }
  return pass.whole_gradient(output);
}

}  // namespace gnntrain
