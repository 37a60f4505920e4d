#include "compute/cuda_module.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/modules.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

template <class Function>
Function* driver_call(void* driver, const char* name) {
  void* call = dlsym(driver, name);
  if (call == nullptr)
    throw ResourceError(fmt::format("libcuda.so.1 has no {}", name), "install the NVIDIA driver again");
  return reinterpret_cast<Function*>(call);
}

// Without a GPU the module could only say the same, after loading cuBLAS.
void check_driver_has_gpu() {
  constexpr int kNoDevice = 100;  // CUDA_ERROR_NO_DEVICE
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) {
    throw ResourceError("no NVIDIA driver is installed",
                        "install one; in a container, also pass the GPU in, as with `docker run --gpus all`");
  }
  int count = 0;
  int status = driver_call<int(unsigned)>(driver, "cuInit")(0);
  if (status == 0) status = driver_call<int(int*)>(driver, "cuDeviceGetCount")(&count);
  if (status == kNoDevice || (status == 0 && count == 0)) throw no_gpu_is_visible();
  if (status == 0) return;
  const char* reason = nullptr;
  driver_call<int(int, const char**)>(driver, "cuGetErrorString")(status, &reason);
  throw ResourceError(fmt::format("the NVIDIA driver cannot be used: {} (error {})",
                                  reason != nullptr ? reason : "it gives no reason", status),
                      "see what `nvidia-smi` says of it");
}

fs::path own_module() {
  const std::optional<fs::path> path = find_module("cuda", "cuda");
  if (!path) {
    throw ResourceError("this build has no CUDA back end",
                        "put the CUDA Toolkit's nvcc on PATH and build again");
  }
  check_driver_has_gpu();
  return *path;
}

}  // namespace

const CudaModule& load_cuda_module() {
  const char* named = std::getenv("GNNTRAIN_CUDA_MODULE");
  const fs::path path = named != nullptr && *named != '\0' ? fs::absolute(named) : own_module();
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw ResourceError(fmt::format("the CUDA back end cannot be loaded: {}", dlerror()),
                        "if cuBLAS is what is missing, add its folder to LD_LIBRARY_PATH; or, if pip "
                        "installed gnntrain, run `pip install 'nvidia-cublas>=13,<14'`");
  }
  const auto* module = static_cast<const CudaModule*>(dlsym(library, "gnntrain_cuda_module"));
  if (module == nullptr || std::string_view(module->version) != GNNTRAIN_VERSION) {
    throw ResourceError(
        fmt::format("{} is not the CUDA back end of gnntrain {}", path.string(), GNNTRAIN_VERSION),
        "build or install the program and the module together");
  }
  return *module;
}

}  // namespace gnntrain
