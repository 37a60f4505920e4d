// All the state behind the stand-in's calls, under one lock.
#pragma once

#include <cuda_runtime_api.h>

#include <mutex>

#include "stand_in/control.h"
#include "stand_in/fault.h"
#include "stand_in/handles.h"
#include "stand_in/memory.h"
#include "stand_in/streams.h"

struct cublasLtContext;

namespace gnntrain::stand_in {

struct Event {
  int device = 0;
  unsigned flags = 0;
  Mark mark;  // Of no stream until the event is recorded.
};

// What the runtime keeps for each host thread.
struct Caller {
  int device = 0;
  cudaError_t last_error = cudaSuccess;
  std::uint64_t restarts = 0;
};

Settings default_settings();

struct Machine {
  std::mutex mutex;
  Settings settings = default_settings();
  Counters counters;
  Fault fault;
  Memory memory;
  Streams streams;
  Handles<cudaStream_t, std::shared_ptr<Stream>> stream_handles;
  Handles<cudaEvent_t, Event> events;
  Handles<cudaGraph_t, Launches> graphs;
  Handles<cudaGraphExec_t, Launches> ready_graphs;
  Handles<cublasLtContext*, int> blas_handles;  // Each has its device.
  std::uint64_t restarts = 0;
  bool exposed = false;  // Whether device work has run during this call.

  Caller& caller() const;
  cudaError_t driver_error() const;

  // Null if there is no such stream. Only the second finds one that is capturing.
  std::shared_ptr<Stream> find_stream(cudaStream_t handle);
  std::shared_ptr<Stream> find_stream_to_launch(cudaStream_t handle);

  // `work` runs with the memory of `device` accessible, and not at all after a fault.
  Mark enqueue(Stream& stream, double seconds, int device, std::function<Fault()> work);
  // The same for a kernel, a product or a memset, which the stream may capture.
  void launch(Stream& stream, std::function<Fault()> work, std::array<std::uint64_t, 3> algorithm = {});
  void enqueue_launch(Stream& stream, std::function<Fault()> work);
  void raise(Fault new_fault);
  // Protects device memory again. Once for each call is far cheaper than once for each kernel.
  void end_call();

  void restart(const Settings& new_settings);
};

Machine& machine();

// What a call does once device work has faulted.
enum class AfterFault {
  refuse,
  release,  // It reports the fault but still runs, so that a test that plants one leaks nothing.
  answer,
};

// The frame of every runtime call that needs a driver.
cudaError_t runtime_call(AfterFault after_fault, const std::function<cudaError_t(Machine&)>& body);

inline cudaError_t runtime_call(const std::function<cudaError_t(Machine&)>& body) {
  return runtime_call(AfterFault::refuse, body);
}

}  // namespace gnntrain::stand_in
