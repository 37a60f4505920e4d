#pragma once

#include "doctor/trial.h"

namespace gnntrain {

void optimizer_case(Trial& trial, OptimizerType type);

}  // namespace gnntrain
