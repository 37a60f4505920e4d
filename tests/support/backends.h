#pragma once

#include <doctest/doctest.h>

#include "base/function_ref.h"
#include "compute/cpu/cpu_backend.h"

namespace gnntrain::testing {

// Decorates every test case that would use a real GPU, so that --test-suite=gpu runs just those.
inline doctest::test_suite uses_gpu() { return {"gpu"}; }

// Whether there is a real GPU. If not, the test case is listed as skipped on one, or with
// GNNTRAIN_REQUIRE_GPU=1 it fails.
bool finds_gpu();

// Runs `test` on the stand-in, in both orders of threads and of copies, and on a real GPU if finds_gpu().
// Matrix products are strict.
void for_each_gpu(FunctionRef<void(Backend&)> test);

// Runs `test` on the CPU, with each of its vector units, and then as for_each_gpu does.
void for_each_backend(FunctionRef<void(Backend&)> test);

}  // namespace gnntrain::testing
