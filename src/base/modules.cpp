#include "base/modules.h"

namespace gnntrain {

std::optional<std::filesystem::path> find_module(const std::string& name, const std::string& built_in) {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  // From the program in its build folder, from the tests and benchmarks there, once installed, and from a
  // wheel.
  for (const std::string& relative : {built_in, "../" + built_in, std::string(GNNTRAIN_MODULE_FOLDER),
                                      std::string("../libexec/gnntrain")}) {
    const std::filesystem::path path = folder / relative / ("gnntrain-" + name + ".so");
    if (std::filesystem::exists(path, ignored)) return path.lexically_normal();
  }
  return std::nullopt;
}

}  // namespace gnntrain
