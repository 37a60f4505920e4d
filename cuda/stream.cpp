#include "stream.h"

#include <bit>
#include <cstdint>
#include <thread>
#include <tuple>

#include "check.h"

namespace gnntrain::cuda {

Event::Event(Timing timing) {
  const unsigned flags = cudaEventBlockingSync | (timing == Timing::on ? 0 : cudaEventDisableTiming);
  check(cudaEventCreateWithFlags(&event_, flags), "cudaEventCreateWithFlags");
}

Event::~Event() { cudaEventDestroy(event_); }

bool Event::reached() const {
  const cudaError_t status = cudaEventQuery(event_);
  if (status != cudaErrorNotReady) check(status, "cudaEventQuery");
  return status == cudaSuccess;
}

void Event::wait() const {
  if (!reached()) check(cudaEventSynchronize(event_), "cudaEventSynchronize");
}

double Event::seconds_since(const Event& start) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.event_, event_), "cudaEventElapsedTime");
  return milliseconds / 1e3;
}

Stream::Stream(Priority priority) {
  check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, priority == Priority::urgent ? -1 : 0),
        "cudaStreamCreateWithPriority");
}

Stream::~Stream() {
  drain_quietly();
  cudaStreamDestroy(stream_);
}

cudaStream_t Stream::unheld() {
  check(held_.start(stream_), "starting a CUDA graph");
  return stream_;
}

void Stream::record(Event& event) { check(cudaEventRecord(event.handle(), unheld()), "cudaEventRecord"); }

void Stream::hold_until(const Event& event) {
  check(cudaStreamWaitEvent(unheld(), event.handle(), 0), "cudaStreamWaitEvent");
}

void Stream::hold_for(std::chrono::microseconds time) {
  // The runtime calls this on a thread of its own, and passes it one pointer, which carries the time.
  const auto sleep = [](void* count) {
    std::this_thread::sleep_for(std::chrono::microseconds(std::bit_cast<std::intptr_t>(count)));
  };
  check(cudaLaunchHostFunc(unheld(), sleep, std::bit_cast<void*>(std::intptr_t{time.count()})),
        "cudaLaunchHostFunc");
}

void Stream::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, unheld()), "cudaMemcpyAsync");
}

void Stream::drain() {
  record(drained_);
  drained_.wait();
}

void Stream::drain_quietly() noexcept {
  std::ignore = held_.start(stream_);
  if (cudaEventRecord(drained_.handle(), stream_) == cudaSuccess) cudaEventSynchronize(drained_.handle());
}

}  // namespace gnntrain::cuda
