// The op cases of the losses, and of clipping their gradients.
#pragma once

#include "doctor/trial.h"

namespace gnntrain {

void softmax_case(Trial& trial, bool weighted);
void sigmoid_case(Trial& trial, bool weighted);
void squared_case(Trial& trial);
void clip_case(Trial& trial);

}  // namespace gnntrain
