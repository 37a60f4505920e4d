#pragma once

#include <memory>

#include "compute/op_clock.h"
#include "timeline.h"

namespace gnntrain::cuda {

// The steps that it times are made to have no gaps. Both arguments must outlive it.
std::unique_ptr<OpClock> make_op_clock(Stream& stream, Timeline& steps);

}  // namespace gnntrain::cuda
