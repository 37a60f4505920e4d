#pragma once

#include "base/array.h"
#include "compute/ops.h"

namespace gnntrain::cpu {

void run(const SoftmaxLoss& op, Array<LossTotals>& scratch);
void run(const PointwiseLoss& op, Array<LossTotals>& scratch);

}  // namespace gnntrain::cpu
