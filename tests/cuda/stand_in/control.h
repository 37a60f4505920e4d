// What a test may choose and observe of the stand-in for the CUDA runtime, cuBLAS and the device.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace gnntrain::stand_in {

struct Settings {
  // Runs blocks and their threads from last to first. A missing barrier may show in one order only.
  bool reverse_threads = false;
  // Work is put off until the host waits for it, which exposes a host buffer that is reused too early. This
  // instead runs each copy to the device at once, which exposes a device buffer that is.
  bool eager_copies = false;
  int devices = 1;
  int driver_error = 0;  // What cudaGetDeviceCount returns, and every call that needs a device.
  std::size_t device_bytes = std::size_t{64} << 30;
  double kernel_seconds = 1e-5;    // Simulated, for each launch.
  double bytes_per_second = 1e10;  // Simulated, for copies.
  // Simulated, for the host to issue a launch. If there is any, an event whose time has passed is reached.
  double issue_seconds = 0;
  // TF32 is a permission, which cuBLAS takes up for some shapes of product. With a seed, that is a random
  // half of them; without, all.
  unsigned tf32_seed = 0;
  bool tf32_truncates = false;            // In place of rounding.
  bool algorithms_fit_one_shape = false;  // cuBLAS refuses to use one for any but that of its search.
  enum class Graphs { work, cannot_be_updated, cannot_be_made } graphs = Graphs::work;
  // Kernels, products and copies to the device do nothing, and new memory is zero. It is for counting.
  bool dry = false;
  bool counts_changes = false;  // See Counters.
  // NCCL's sum of this number, counted from 1, is accepted and never ends, as when the network fails.
  int failing_sum = 0;
};

// Finishes the work in the streams, applies `settings`, and clears counters, errors and the current device.
// Older allocations stay usable, but count towards neither `live_allocations` nor `device_bytes`.
// Outside a scope the defaults apply, except that GNNTRAIN_STAND_IN_BYTES may set `device_bytes`, and
// GNNTRAIN_STAND_IN_DEVICES, _DRY and _FAILING_SUM the settings of those names.
class Scope {
 public:
  explicit Scope(const Settings& settings);
  ~Scope();

  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
};

struct Counters {
  std::size_t launches = 0;            // Kernels, matrix products and memsets.
  std::size_t algorithm_searches = 0;  // By cuBLAS. One can take longer than a step.
  std::size_t graphs_made = 0;
  std::size_t graph_launches = 0;
  std::size_t copies = 0;
  std::size_t allocations = 0;     // Device and pinned.
  std::size_t blocking_calls = 0;  // Waits for a stream or a device, frees, and copies of pageable memory.
  std::size_t event_waits = 0;     // Waits for an event made with cudaEventBlockingSync.
  std::size_t spinning_waits = 0;  // Waits for any other event.
  std::size_t live_allocations = 0;
  std::size_t changed_bytes = 0;  // By launches, in allocations of under 32 MB.
};

Counters counters();

// The first fault in device work, whose error later calls return. Empty if there was none.
std::string fault();

// NCCL's stand-in has no network of its own.
void carry_nccl_with(std::function<void(std::span<float>)> add_up);

}  // namespace gnntrain::stand_in
