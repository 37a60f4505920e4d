// The runtime's calls that allocate, copy and fill memory.
#include <algorithm>
#include <cstring>
#include <vector>

#include "stand_in/machine.h"

using namespace gnntrain::stand_in;  // NOLINT(google-build-using-namespace)

namespace {

enum class Place { pageable, pinned, device, out_of_bounds };

Place place_of(const Memory& memory, const void* address, std::size_t bytes) {
  const Allocation* allocation = memory.find(address);
  if (allocation == nullptr) return address != nullptr ? Place::pageable : Place::out_of_bounds;
  if (!allocation->range.holds(address, bytes)) return Place::out_of_bounds;
  return allocation->device == kPinned ? Place::pinned : Place::device;
}

cudaMemcpyKind direction(Place to, Place from) {
  if (from == Place::device) return to == Place::device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
  return to == Place::device ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
}

bool overlap(const void* a, const void* b, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(a);
  const auto second = reinterpret_cast<std::uintptr_t>(b);
  return std::max(first, second) - std::min(first, second) < bytes;
}

std::size_t free_bytes(const Machine& state) {
  const std::size_t total = state.settings.device_bytes;
  return total - std::min(total, state.memory.used_bytes(state.caller().device));
}

cudaError_t allocate(Machine& state, void** address, std::size_t bytes, int device) {
  if (address == nullptr) return cudaErrorInvalidValue;
  *address = nullptr;
  if (bytes == 0) return cudaSuccess;
  if (device != kPinned && bytes > free_bytes(state)) return cudaErrorMemoryAllocation;
  *address = state.memory.allocate(bytes, device, !state.settings.dry);
  if (*address == nullptr) return cudaErrorMemoryAllocation;
  ++state.counters.allocations;
  return cudaSuccess;
}

cudaError_t release(void* address, Place expected) {
  return runtime_call(AfterFault::release, [&](Machine& state) {
    if (address == nullptr) return cudaSuccess;
    const Allocation* allocation = state.memory.find(address);
    if (place_of(state.memory, address, 1) != expected || allocation->range.begin != address) {
      return cudaErrorInvalidValue;
    }
    ++state.counters.blocking_calls;
    // A stream of any device may hold a copy of these bytes.
    state.streams.finish_device(kEveryDevice);
    state.raise(state.memory.check_margins());
    state.memory.release(*allocation);
    return cudaSuccess;
  });
}

// A pageable source is read now, so that the caller may reuse it at once.
std::function<Fault()> make_copy(void* to, const void* from, std::size_t bytes, Place source) {
  std::vector<std::byte> staged;
  if (source == Place::pageable) {
    staged.assign(static_cast<const std::byte*>(from), static_cast<const std::byte*>(from) + bytes);
  }
  return [=, staged = std::move(staged)] {
    std::memcpy(to, staged.empty() ? from : staged.data(), bytes);
    return Fault();
  };
}

}  // namespace

extern "C" {

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return runtime_call([&](Machine& state) {
    if (free != nullptr) *free = free_bytes(state);
    if (total != nullptr) *total = state.settings.device_bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** devPtr, std::size_t size) {
  return runtime_call([&](Machine& state) { return allocate(state, devPtr, size, state.caller().device); });
}

cudaError_t cudaHostAlloc(void** pHost, std::size_t size, unsigned flags) {
  return runtime_call([&](Machine& state) {
    constexpr unsigned kKnown = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
    return (flags & ~kKnown) == 0 ? allocate(state, pHost, size, kPinned) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaFree(void* devPtr) { return release(devPtr, Place::device); }
cudaError_t cudaFreeHost(void* ptr) { return release(ptr, Place::pinned); }

cudaError_t cudaMemcpyAsync(void* dst, const void* src, std::size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return runtime_call([&](Machine& state) {
    const std::shared_ptr<Stream> queue = state.find_stream(stream);
    if (queue == nullptr) return cudaErrorInvalidResourceHandle;
    if (count == 0) return cudaSuccess;
    const Place to = place_of(state.memory, dst, count);
    const Place from = place_of(state.memory, src, count);
    if (to == Place::out_of_bounds || from == Place::out_of_bounds) return cudaErrorInvalidValue;
    const cudaMemcpyKind actual = direction(to, from);
    if ((kind != actual && kind != cudaMemcpyDefault) || overlap(dst, src, count))
      return cudaErrorInvalidValue;

    ++state.counters.copies;
    if (to == Place::pageable || from == Place::pageable) ++state.counters.blocking_calls;
    const double seconds = static_cast<double>(count) / state.settings.bytes_per_second;
    const Mark copied = state.settings.dry && to == Place::device
                            ? state.streams.enqueue(*queue, seconds, {})
                            : state.enqueue(*queue, seconds, kEveryDevice, make_copy(dst, src, count, from));
    if (to == Place::pageable || actual == cudaMemcpyHostToHost) {
      state.streams.finish(copied);
    } else if (actual == cudaMemcpyHostToDevice && state.settings.eager_copies) {
      Streams::run(copied);
    }
    return cudaSuccess;
  });
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, std::size_t count, cudaStream_t stream) {
  return runtime_call([&](Machine& state) {
    const std::shared_ptr<Stream> queue = state.find_stream_to_launch(stream);
    if (queue == nullptr) return cudaErrorInvalidResourceHandle;
    if (count == 0) return cudaSuccess;
    if (!state.memory.on_device(devPtr, count, queue->device)) return cudaErrorInvalidValue;
    state.launch(*queue, [=] {
      std::memset(devPtr, value, count);
      return Fault();
    });
    return cudaSuccess;
  });
}

}  // extern "C"
