// The ops of compute/row_ops.h, threaded. `scratch` keeps its high-water mark between calls.
#pragma once

#include "base/array.h"
#include "compute/row_ops.h"

namespace gnntrain::cpu {

// In norm.cpp.
void run(const ApplyNorm& op, Array<float>& scratch);
void run(const ApplyNormBackward& op, Array<float>& scratch);

// In aggregate_max.cpp.
void run(const AggregateMax& op, Array<float>& scratch);
void run(const AggregateMaxBackward& op, Array<float>& scratch);

// In rows.cpp.
void run(const ScaleRows& op);
void run(const Dot& op, Array<float>& scratch);
void run(const JoinColumns& op);
void run(const CopyBlock& op);

}  // namespace gnntrain::cpu
