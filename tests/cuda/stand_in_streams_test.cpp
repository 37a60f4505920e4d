#include <thread>

#include "stand_in_rig.h"

namespace gnntrain::stand_in {
namespace {

TEST_CASE("stand-in: a dropped event wait reads memory that the copy has not filled") {
  for (const bool waits : {true, false}) {
    Rig rig;
    cudaStream_t copies = rig.stream();
    cudaStream_t compute = rig.stream();
    float* data = rig.device(2);
    send(data, rig.pinned(7), copies);
    cudaEvent_t sent = rig.record(copies);
    if (waits) ok(cudaStreamWaitEvent(compute, sent));
    ok(start_kernel(copy_one, 1, 1, compute, data + 1, data));
    CHECK((download(data + 1, 1, compute)[0] == 7) == waits);
  }
}

TEST_CASE("stand-in: a pinned buffer that is reused early sends the later value") {
  for (const bool waits : {true, false}) {
    Rig rig;
    cudaStream_t copies = rig.stream();
    float* data = rig.device(1);
    float* host = rig.pinned(1);
    send(data, host, copies);
    if (waits) ok(cudaEventSynchronize(rig.record(copies)));
    *host = 2;
    CHECK(download(data, 1, copies)[0] == (waits ? 1 : 2));
  }
}

TEST_CASE("stand-in: with eager copies, a device buffer that is reused early holds the later value") {
  for (const bool waits : {true, false}) {
    Rig rig({.eager_copies = true});
    cudaStream_t copies = rig.stream();
    cudaStream_t compute = rig.stream();
    float* slot = rig.device(1);
    float* out = rig.device(1);
    send(slot, rig.pinned(1), copies);
    ok(cudaStreamWaitEvent(compute, rig.record(copies)));
    ok(start_kernel(copy_one, 1, 1, compute, out, slot));
    if (waits) ok(cudaStreamWaitEvent(copies, rig.record(compute)));
    send(slot, rig.pinned(2), copies);
    CHECK(download(out, 1, compute)[0] == (waits ? 1 : 2));
  }
}

TEST_CASE("stand-in: a copy is checked, and a pageable source is read at the call") {
  Rig rig;
  float* data = rig.device(2);
  float* host = rig.pinned(0);
  CHECK(cudaMemcpyAsync(data, host, 8, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyAsync(data + 2, host, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyAsync(data, host, 4, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  Floats pageable = {1};
  send(data, pageable.data(), nullptr);
  pageable[0] = 2;
  ok(cudaMemcpyAsync(data + 1, data, 4, cudaMemcpyDeviceToDevice));
  CHECK(download(data, 2) == Floats{1, 1});
  CHECK(counters().copies == 3);
  CHECK(counters().blocking_calls == 2);
}

TEST_CASE("stand-in: a wait runs only what it needs, and events tell simulated time") {
  Rig rig({.kernel_seconds = 0.002, .bytes_per_second = 4000});
  cudaStream_t copies = rig.stream();
  cudaStream_t compute = rig.stream();
  float* data = rig.device(2);
  cudaEvent_t start = rig.record(compute);
  send(data, rig.pinned(1), copies);
  ok(cudaStreamWaitEvent(compute, rig.record(copies)));
  cudaEvent_t later = rig.record(copies, cudaEventDisableTiming);
  ok(start_kernel(copy_one, 1, 1, compute, data + 1, data));
  cudaEvent_t end = rig.record(compute);

  float milliseconds = 0;
  CHECK(cudaEventQuery(end) == cudaErrorNotReady);
  CHECK(cudaEventElapsedTime(&milliseconds, start, end) == cudaErrorNotReady);
  ok(cudaEventSynchronize(end));
  ok(cudaEventElapsedTime(&milliseconds, start, end));
  CHECK(milliseconds == doctest::Approx(3));
  CHECK(cudaEventQuery(later) == cudaErrorNotReady);
  ok(cudaEventSynchronize(later));
  CHECK(cudaEventElapsedTime(&milliseconds, start, later) == cudaErrorInvalidResourceHandle);
  CHECK(cudaEventElapsedTime(&milliseconds, start, rig.event()) == cudaErrorInvalidResourceHandle);

  const Counters seen = counters();
  CHECK(seen.launches == 1);
  CHECK(seen.allocations == 2);
  CHECK(seen.blocking_calls == 0);
  CHECK(seen.event_waits == 1);
  CHECK(seen.spinning_waits == 1);
}

TEST_CASE("stand-in: each thread has its own device, and devices share nothing") {
  Rig rig({.devices = 2});
  cudaStream_t first_stream = rig.stream();
  float* first_data = rig.device(1);
  ok(cudaSetDevice(1));
  CHECK(cudaSetDevice(2) == cudaErrorInvalidDevice);
  CHECK(start_kernel(fill, 1, 1, first_stream, first_data, 0, 1, 1) == cudaErrorInvalidResourceHandle);
  CHECK(cudaEventRecord(rig.event(), first_stream) == cudaErrorInvalidResourceHandle);
  cudaError_t in_thread = cudaErrorUnknown;
  std::thread([&] { in_thread = run(fill, 1, 1, first_data, 0, 1, 1); }).join();
  ok(in_thread);
  CHECK(run(fill, 1, 1, first_data, 0, 1, 1) == cudaErrorIllegalAddress);
}

TEST_CASE("stand-in: a missing driver is reported") {
  const Rig rig({.driver_error = 35});
  int count = 1;
  CHECK(cudaGetDeviceCount(&count) == cudaErrorInsufficientDriver);
  CHECK(count == 0);
}

}  // namespace
}  // namespace gnntrain::stand_in
