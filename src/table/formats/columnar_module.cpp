#include "table/formats/columnar_module.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>
#include <optional>

#include "base/error.h"
#include "base/modules.h"

namespace gnntrain {

namespace {

std::optional<std::filesystem::path> module_path() { return find_module("columnar", "src/table/columnar"); }

}  // namespace

bool has_columnar_module() { return module_path().has_value(); }

bool is_columnar_module_loaded() {
  const std::optional<std::filesystem::path> path = module_path();
  return path && dlopen(path->c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr;
}

const ColumnarModule& load_columnar_module(const std::string& file) {
  const std::optional<std::filesystem::path> path = module_path();
  if (!path) {
    throw ResourceError(
        {file}, "this build of gnntrain cannot read or write Parquet or Feather, as it lacks Apache Arrow",
        "build it with scripts/build, which provides Arrow, or use CSV");
  }
  void* library = dlopen(path->c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw ResourceError({file},
                        fmt::format("the reader of Parquet and Feather cannot be loaded: {}", dlerror()),
                        "build again; if Arrow's libraries have moved, add their folder to LD_LIBRARY_PATH");
  }
  const auto* module = static_cast<const ColumnarModule*>(dlsym(library, "gnntrain_columnar_module"));
  if (module == nullptr || std::string_view(module->version) != GNNTRAIN_VERSION) {
    throw ResourceError({file},
                        fmt::format("{} does not belong to gnntrain {}", path->string(), GNNTRAIN_VERSION),
                        "build or install the program and the module together");
  }
  return *module;
}

}  // namespace gnntrain
