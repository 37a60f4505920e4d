#include "experiment/open_backend.h"

#include <spdlog/spdlog.h>

#include "compute/cpu/cpu_backend.h"
#include "config/whole_number.h"
#include "dist/ranks.h"

namespace gnntrain {
namespace {

std::unique_ptr<Backend> open_gpu(std::string_view name, Precision precision, const Ranks& ranks) {
  const std::size_t colon = name.find(':');
  const std::uint64_t index =
      colon == std::string_view::npos
          ? ranks.host_index() % static_cast<std::size_t>(load_cuda_module().count_devices())
          : whole_number(name.substr(colon + 1), 0).value();
  return load_cuda_module().open_device(static_cast<int>(std::min<std::uint64_t>(index, INT32_MAX)),
                                        precision);
}

std::unique_ptr<Backend> open_best(Precision precision, const Ranks& ranks, spdlog::level::level_enum level) {
  std::string reason = "the only GPU is an emulation";
  try {
    std::unique_ptr<Backend> gpu = open_gpu("cuda", precision, ranks);
    if (!gpu->gpu().value().model.starts_with(kStandInModel)) return gpu;
  } catch (const Error& error) {
    reason = error.what();
  }
  spdlog::log(level, "runtime.device is cpu: {}", reason);
  return make_cpu_backend();
}

}  // namespace

std::unique_ptr<Backend> open_backend(const RuntimeConfig& runtime, Precision precision, const Ranks& ranks,
                                      const std::filesystem::path& chosen_in) {
  if (!runtime.device) return open_best(precision, ranks, spdlog::level::info);
  if (*runtime.device == "cpu") return make_cpu_backend();
  try {
    return open_gpu(*runtime.device, precision, ranks);
  } catch (const Error& error) {
    if (!chosen_in.empty()) {
      throw ResourceError(
          {chosen_in.string()},
          fmt::format("the run to resume trained on {}, but {}", *runtime.device, error.what()),
          error.fix() + "; or go on with runtime.device=cpu, which rounds differently");
    }
    throw ResourceError(runtime.origin.of("device"),
                        fmt::format("runtime.device is {}, but {}", *runtime.device, error.what()),
                        error.fix() + "; or set runtime.device to cpu or auto");
  }
}

std::unique_ptr<Backend> open_strict_backend(const RuntimeConfig& runtime, const Ranks& ranks) {
  return runtime.device ? open_backend(runtime, Precision::fp32, ranks)
                        : open_best(Precision::fp32, ranks, spdlog::level::debug);
}

}  // namespace gnntrain
