#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compute/backend.h"

namespace gnntrain {

// What multiplies in bfloat16. The last two do the same arithmetic on any CPU, slowly.
enum class Bf16Unit { amx, avx512, emulated_avx512, emulated_amx };

// Those that this CPU has, the fastest first.
std::vector<Bf16Unit> native_bf16_units();

// Device memory is host memory, a batch is read where it was made, and each op is finished when
// its call returns. Ops run on the calling thread's budget. Without `unit`, it has the fastest of the CPU's
// own.
std::unique_ptr<Backend> make_cpu_backend(std::optional<Bf16Unit> unit = {});

}  // namespace gnntrain
