// The runtime's calls on streams and events.
#include <chrono>

#include "stand_in/machine.h"

using namespace gnntrain::stand_in;  // NOLINT(google-build-using-namespace)

namespace {

bool has_time(const Event* event) {
  return event != nullptr && event->mark.stream != nullptr && (event->flags & cudaEventDisableTiming) == 0;
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned flags) {
  return runtime_call([&](Machine& state) {
    if (pStream == nullptr || (flags & ~cudaStreamNonBlocking) != 0) return cudaErrorInvalidValue;
    const auto kind = flags == cudaStreamNonBlocking ? Stream::Kind::non_blocking : Stream::Kind::blocking;
    *pStream = state.stream_handles.add(state.streams.create(state.caller().device, kind));
    return cudaSuccess;
  });
}

// A priority is a hint, on which no result may depend.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* pStream, unsigned flags, int /*priority*/) {
  return cudaStreamCreateWithFlags(pStream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call(AfterFault::release, [&](Machine& state) {
    return state.stream_handles.remove(stream) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call([&](Machine& state) {
    const std::shared_ptr<Stream> queue = state.find_stream(stream);
    if (queue == nullptr) return cudaErrorInvalidResourceHandle;
    ++state.counters.blocking_calls;
    state.streams.finish(state.streams.enqueue(*queue, 0, {}));
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return runtime_call([&](Machine& state) {
    const std::shared_ptr<Stream> queue = state.find_stream(stream);
    const Event* awaited = state.events.find(event);
    if (queue == nullptr || awaited == nullptr) return cudaErrorInvalidResourceHandle;
    if (flags != cudaEventWaitDefault) return cudaErrorInvalidValue;
    state.streams.enqueue_wait(*queue, awaited->mark);
    return cudaSuccess;
  });
}

// Simulated times are fixed as work is queued, so the function is called now, to see how long it takes.
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void* userData) {
  const auto start = std::chrono::steady_clock::now();
  fn(userData);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return runtime_call([&](Machine& state) {
    const std::shared_ptr<Stream> queue = state.find_stream(stream);
    if (queue == nullptr) return cudaErrorInvalidResourceHandle;
    state.streams.enqueue(*queue, taken.count(), {});
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return runtime_call([&](Machine& state) {
    constexpr unsigned kKnown = cudaEventBlockingSync | cudaEventDisableTiming;
    if (event == nullptr || (flags & ~kKnown) != 0) return cudaErrorInvalidValue;
    *event = state.events.add({.device = state.caller().device, .flags = flags});
    return cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call(AfterFault::release, [&](Machine& state) {
    return state.events.remove(event) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call([&](Machine& state) {
    const std::shared_ptr<Stream> queue = state.find_stream(stream);
    Event* recorded = state.events.find(event);
    if (queue == nullptr || recorded == nullptr || recorded->device != queue->device) {
      return cudaErrorInvalidResourceHandle;
    }
    // A step of its own, because even in an idle stream a real event is not ready at once.
    recorded->mark = state.streams.enqueue(*queue, 0, {});
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call([&](Machine& state) {
    const Event* awaited = state.events.find(event);
    if (awaited == nullptr) return cudaErrorInvalidResourceHandle;
    const bool sleeps = (awaited->flags & cudaEventBlockingSync) != 0;
    ++(sleeps ? state.counters.event_waits : state.counters.spinning_waits);
    state.streams.finish(awaited->mark);
    return cudaSuccess;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return runtime_call([&](Machine& state) {
    const Event* queried = state.events.find(event);
    if (queried == nullptr) return cudaErrorInvalidResourceHandle;
    if (state.settings.issue_seconds > 0 && state.streams.is_past(queried->mark)) Streams::run(queried->mark);
    return queried->mark.reached() ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return runtime_call([&](Machine& state) {
    if (ms == nullptr) return cudaErrorInvalidValue;
    const Event* first = state.events.find(start);
    const Event* last = state.events.find(end);
    if (!has_time(first) || !has_time(last) || first->device != last->device) {
      return cudaErrorInvalidResourceHandle;
    }
    if (!first->mark.reached() || !last->mark.reached()) return cudaErrorNotReady;
    *ms = static_cast<float>((last->mark.seconds - first->mark.seconds) * 1e3);
    return cudaSuccess;
  });
}

}  // extern "C"
