#pragma once

#include "base/array.h"
#include "compute/ops.h"

namespace gnntrain::cpu {

void run(const ClipGradients& op, Array<double>& scratch);
void run(const OptimizerStep& op);

}  // namespace gnntrain::cpu
