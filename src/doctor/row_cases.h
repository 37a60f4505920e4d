// The op cases of compute/row_ops.h.
#pragma once

#include "compute/row_ops.h"
#include "doctor/trial.h"

namespace gnntrain {

void normalize_case(Trial& trial, Norm norm, bool training);
void normalize_backward_case(Trial& trial, Norm norm);
void aggregate_max_case(Trial& trial);
void aggregate_max_backward_case(Trial& trial);
void scale_rows_case(Trial& trial);
void dot_case(Trial& trial);
void join_columns_case(Trial& trial);
void copy_block_case(Trial& trial);

}  // namespace gnntrain
