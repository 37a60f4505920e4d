// The CUDA back end is a shared module, loaded only when a GPU is wanted: cuBLAS alone takes longer to load
// than a small run does to finish, and one install then works with or without a driver.
#pragma once

#include <memory>
#include <string_view>

#include "compute/backend.h"

namespace gnntrain {

// Of the inputs to a GPU's matrix products. Sums are float32 either way.
enum class Precision { tf32, fp32, bf16 };

// What the module exports, as `gnntrain_cuda_module`. The functions throw ResourceError, with the reason,
// if there is no GPU or the one asked for cannot be used.
struct CudaModule {
  const char* version;
  int (*count_devices)();
  std::unique_ptr<Backend> (*open_device)(int index, Precision precision);
};

inline ResourceError no_gpu_is_visible() {
  return {"no GPU is visible", "check CUDA_VISIBLE_DEVICES, and that the job was given a GPU"};
}

// How the model of a GPU begins if it is the tests' emulation of one.
inline constexpr std::string_view kStandInModel = "stand-in";

// Loads the module that $GNNTRAIN_CUDA_MODULE names, or else the one built or installed with this program.
// It stays loaded. Throws ResourceError, with the reason.
const CudaModule& load_cuda_module();

}  // namespace gnntrain
