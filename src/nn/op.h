#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "nn/op_label.h"
#include "nn/pass.h"

namespace gnntrain {

// One coarse step of a model, with its hand-written backward pass. It computes rows of one level and type.
class Op {
 public:
  explicit Op(std::size_t level) : label_{.level = level} {}
  virtual ~Op() = default;

  std::size_t level() const { return label_.level; }
  const OpLabel& label() const { return label_; }
  void set_label(OpLabel label) {
    label.level = label_.level;
    label_ = label;
  }

  virtual void forward(const Pass& pass) = 0;
  // Sets the gradients of its weights and adds to those of its inputs.
  virtual void backward(const Pass& pass) = 0;

 private:
  OpLabel label_;
};

// How an op ends: output = dropout(activation(result + bias)).
struct EpilogueSpec {
  std::optional<Weight> bias;
  Activation activation = Activation::none;
  std::uint32_t keep = kKeepAll;
  std::uint32_t dropout_layer = 0;
  bool adds = false;  // The result includes what earlier ops, which have no epilogue, wrote to the output.
};

// An EpilogueSpec and what it saves for the backward pass.
class EpilogueState {
 public:
  EpilogueState(Backend& backend, const EpilogueSpec& epilogue)
      : spec_(epilogue), gate_(backend), slope_(backend) {}

  Epilogue for_kernel(const Pass& pass, MixedMatrix output);
  // Whether AggregateAndJoin can apply it.
  bool needs_no_slope() const {
    return spec_.activation == Activation::none || spec_.activation == Activation::relu;
  }

  // The gradient of the op's result, for a kernel that can work it out on the way.
  GatedGradient gated(const Pass& pass, ValueId output) const;
  DevicePtr<float> bias_gradient(const Pass& pass) const;

  // Replaces the output's gradient by that of the op's result, and sets the bias's.
  ConstMatrix undo(const Pass& pass, ValueId output) const;

 private:
  EpilogueSpec spec_;
  DeviceArray<BitWord> gate_;
  DeviceArray<float> slope_;
};

}  // namespace gnntrain
