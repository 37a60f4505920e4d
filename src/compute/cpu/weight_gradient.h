#pragma once

#include "base/array.h"
#include "compute/cpu/gemm.h"
#include "compute/ops.h"

namespace gnntrain::cpu {

// Writes the gradients of the weights and the bias. The masked kernel needs a gate.
void weight_gradients(const LinearBackward& op, Kernel kernel, Array<float>& scratch);

// Whether `weight_gradients` can take these edges, and sum each block of rows as it comes to it.
bool can_sum_on_the_way(const EdgeGradient& edges);

}  // namespace gnntrain::cpu
