#pragma once

#include "doctor/trial.h"

namespace gnntrain {

void optimizer_case(Trial& trial, OptimizerType type, bool by_row = false);

}  // namespace gnntrain
