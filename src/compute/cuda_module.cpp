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

fs::path own_module() {
  const std::optional<fs::path> path = find_module("cuda");
  if (!path) {
    throw ResourceError("this build has no CUDA back end",
                        "put the CUDA Toolkit's nvcc on PATH and build again");
  }
  // Without a driver the module could only say the same, after loading cuBLAS.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
    throw ResourceError("no NVIDIA driver is installed",
                        "install one; in a container, also pass the GPU in, as with `docker run --gpus all`");
  }
  return *path;
}

}  // namespace

const CudaModule& load_cuda_module() {
  const char* named = std::getenv("GNNTRAIN_CUDA_MODULE");
  const fs::path path = named != nullptr && *named != '\0' ? fs::absolute(named) : own_module();
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw ResourceError(fmt::format("the CUDA back end cannot be loaded: {}", dlerror()),
                        "if cuBLAS is what is missing, add its folder to LD_LIBRARY_PATH");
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
