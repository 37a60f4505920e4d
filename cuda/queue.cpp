#include "queue.h"

#include "check.h"

namespace gnntrain::cuda {

std::byte* Scratch::take_bytes(std::size_t bytes) {
  if (bytes > bytes_) {
    stream_.drain();
    block_.reset();
    bytes_ = 0;
    block_ = allocate_device(with_headroom(bytes));
    bytes_ = with_headroom(bytes);
  }
  return block_.get();
}

void Queue::zero(std::byte* block, std::size_t bytes) {
  if (bytes == 0) return;
  issue({"zero", 0, bytes},
        [&] { check(cudaMemsetAsync(block, 0, bytes, stream.to_launch()), "cudaMemsetAsync"); });
}

}  // namespace gnntrain::cuda
