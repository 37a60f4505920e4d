// A libcuda.so.1 as on a host that has NVIDIA's driver and shows no GPU. GNNTRAIN_DRIVER_ERROR makes it fail
// to start with another error.
#include <cuda.h>

#include <cstdlib>

extern "C" {

CUresult cuInit(unsigned /*Flags*/) {
  const char* error = std::getenv("GNNTRAIN_DRIVER_ERROR");
  return error != nullptr ? static_cast<CUresult>(std::strtol(error, nullptr, 10)) : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 0;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** pStr) {
  *pStr = "the test asked for it";
  return CUDA_SUCCESS;
}

}  // extern "C"
