#pragma once

#include "base/function_ref.h"
#include "compute/device.h"

namespace gnntrain {

// A model's outputs for a fixed list of nodes, as often as they are asked for.
class Inference {
 public:
  virtual ~Inference() = default;

  // Calls `consume(first, outputs)` for the nodes from `first` on, in order.
  virtual void run(FunctionRef<void(std::size_t, ConstMatrix)> consume) = 0;
};

}  // namespace gnntrain
