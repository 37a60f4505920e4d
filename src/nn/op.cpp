#include "nn/op.h"

namespace gnntrain {

Epilogue Finisher::epilogue(const Pass& pass, DeviceMatrix output) {
  Epilogue epilogue = {.activation = finish_.activation};
  if (finish_.bias) epilogue.bias = pass.parameters.value(*finish_.bias).data;
  if (finish_.adds) epilogue.addend = output;
  if (!pass.training()) return epilogue;
  if (finish_.keep < kKeepAll) epilogue.dropout = pass.dropout(finish_.keep, finish_.dropout_layer);
  if (finish_.keep < kKeepAll || finish_.activation == Activation::relu) {
    epilogue.gate = gate_.reset(output.rows * bit_words(output.cols));
  }
  if (finish_.activation == Activation::elu || finish_.activation == Activation::gelu) {
    epilogue.slope = slope_.reset(output.size());
  }
  return epilogue;
}

GatedGradient Finisher::gated(const Pass& pass, ValueId output) const {
  return {pass.whole_gradient(output), gate_.data(), slope_.data(), Dropout{.keep = finish_.keep}.scale()};
}

DevicePtr<float> Finisher::bias_gradient(const Pass& pass) const {
  return finish_.bias ? pass.parameters.gradient(*finish_.bias).data : DevicePtr<float>();
}

ConstMatrix Finisher::undo(const Pass& pass, ValueId output) const {
  if (finish_.bias || gate_.data() || slope_.data()) {
    pass.backend.run(EpilogueBackward{gated(pass, output), pass.gradient(output), bias_gradient(pass)});
  }
  return pass.whole_gradient(output);
}

}  // namespace gnntrain
