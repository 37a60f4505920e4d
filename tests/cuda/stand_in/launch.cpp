// Checks a launch and queues it.
#include <cstring>
#include <vector>

#include "stand_in/device.h"
#include "stand_in/machine.h"
#include "stand_in/scheduler.h"

namespace gnntrain::stand_in {
namespace {

bool within(dim3 size, dim3 most) {
  return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= most.x && size.y <= most.y && size.z <= most.z;
}

}  // namespace

cudaError_t launch(dim3 grid, dim3 block, cudaStream_t stream, void (*body)(const void*), const void* closure,
                   std::size_t closure_bytes) {
  return runtime_call([&](Machine& state) {
    if (!within(grid, kLargestGrid) || !within(block, kLargestBlock) ||
        block.x * block.y * block.z > kMostThreadsInBlock) {
      return cudaErrorInvalidConfiguration;
    }
    const std::shared_ptr<Stream> queue = state.find_stream_to_launch(stream);
    if (queue == nullptr || queue->device != state.caller().device) return cudaErrorInvalidResourceHandle;

    std::vector<std::max_align_t> copy(closure_bytes / sizeof(std::max_align_t) + 1);
    std::memcpy(copy.data(), closure, closure_bytes);
    state.launch(*queue, [=, &state, copy = std::move(copy)] {
      state.raise(run_kernel({grid, block, body, copy.data()}, state.memory, state.settings.reverse_threads));
      return state.memory.check_margins();
    });
    return cudaSuccess;
  });
}

}  // namespace gnntrain::stand_in
