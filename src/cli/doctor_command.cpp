#include <fmt/core.h>

#include "base/limits.h"
#include "base/number_text.h"
#include "base/parallel.h"
#include "base/vector_unit.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "compute/cpu/cpu_backend.h"
#include "dist/transport.h"
#include "doctor/op_cases.h"
#include "doctor/training_cases.h"
#include "io/private_folder.h"

namespace gnntrain {
namespace {

void print_row(std::string_view name, std::string_view text) {
  print_result(fmt::format("{:<17}{}\n", name, text));
}

// Returns the number of cases with a fault.
template <class Cases, class Check>
std::size_t check_all(std::string_view name, const Cases& cases, const Check& check) {
  std::size_t faults = 0;
  for (const auto& each : cases) {
    const std::string fault = check(each);
    if (fault.empty()) continue;
    ++faults;
    print_row("  WRONG", fault);
  }
  print_row(name, fmt::format("{} of {} are right", cases.size() - faults, cases.size()));
  return faults;
}

std::size_t check_gpu(const CudaModule& cuda, int index, bool is_quick) {
  std::unique_ptr<Backend> backend = cuda.open_device(index, Precision::fp32);
  const GpuInfo gpu = backend->gpu().value();
  print_row(fmt::format("cuda:{}", index),
            fmt::format("{}, compute capability {:.1f}, cuBLAS {}, {} of {} MB free", gpu.model,
                        gpu.capability / 10.0, gpu.cublas_version, grouped(gpu.free_bytes >> 20),
                        grouped(gpu.total_bytes >> 20)));
  const bool at_full_size = !is_quick && !gpu.model.starts_with(kStandInModel);
  std::size_t faults = check_all("  ops", op_cases(), [&](const OpCase& op) {
    if (op.is_bf16() && !backend->has_bf16()) return std::string();
    const std::string fault = find_fault(*backend, op);
    return fault.empty() && at_full_size ? find_fault(*backend, op, kLargeShape) : fault;
  });
  std::vector<TrainingCase> trainings = training_cases();
  const PrivateFolder tables;
  for (TrainingCase& each : task_cases(tables.path())) trainings.push_back(std::move(each));
  if (at_full_size) trainings.push_back(large_training_case());
  for (const auto& [name, precision] : {std::pair("  training, fp32", Precision::fp32),
                                        {"  training, tf32", Precision::tf32},
                                        {"  training, bf16", Precision::bf16}}) {
    backend = cuda.open_device(index, precision);
    if (precision == Precision::bf16 && !backend->has_bf16()) continue;
    faults += check_all(name, trainings, [&, asked = precision](const TrainingCase& training) {
      return find_fault(*backend, training, asked);
    });
  }
  return faults;
}

// Returns the number of faults.
std::size_t check_gpus(bool is_quick) {
  const CudaModule* cuda = nullptr;
  int count = 0;
  try {
    cuda = &load_cuda_module();
    count = cuda->count_devices();
  } catch (const ResourceError& error) {
    print_row("GPU", fmt::format("none: {}", error.what()));
    print_row("  to use one", error.fix());
  }
  std::size_t faults = 0;
  for (int index = 0; index < count; ++index) {
    try {
      faults += check_gpu(*cuda, index, is_quick);
    } catch (const Error& error) {
      print_row("  NOT CHECKED", fmt::format("{}; {}", error.what(), error.fix()));
      ++faults;
    }
  }
  return faults;
}

void check_cpu_bf16() {
  const std::vector<Bf16Unit> units = native_bf16_units();
  print_row("bfloat16", units.empty()               ? "none: train.precision=bf16 uses float32 on this CPU"
                        : units[0] == Bf16Unit::amx ? "AMX"
                                                    : "AVX512-BF16");
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  for (const OpCase& op : op_cases()) {
    const std::string fault = op.is_bf16() && !units.empty() ? find_fault(*cpu, op) : "";
    if (!fault.empty())
      throw TrainingError("on the CPU, " + fault,
                          "train without train.precision=bf16, and please report this output");
  }
}

}  // namespace

void run_doctor(bool is_quick) {
  print_row("version", GNNTRAIN_VERSION);
  const std::optional<double> quota = cgroup_cpu_quota();
  print_row("CPUs", fmt::format("{} ({} in the affinity mask, {})", available_cpus(), affinity_cpus(),
                                quota ? fmt::format("a cgroup quota of {:g}", *quota) : "no cgroup quota"));
  print_row("vector unit", vector_unit());
  with_threads(available_cpus(), [] { check_cpu_bf16(); });
  print_row("MPI", transport_name().empty() ? "none: install Open MPI and build again, for several ranks"
                                            : transport_name());
  std::size_t faults = 0;
  with_threads(available_cpus(), [&] { faults = check_gpus(is_quick); });
  if (faults > 0) {
    throw TrainingError(fmt::format("{} failed on the GPU", counted(faults, "check")),
                        "train with runtime.device=cpu, and please report this output");
  }
}

}  // namespace gnntrain
