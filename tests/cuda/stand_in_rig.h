// For the tests that show that the stand-in can fail: each planted fault is caught, and its correct twin
// passes.
#pragma once

#include <cublasLt.h>
#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <vector>

#include "stand_in/control.h"
#include "stand_in/device.h"

namespace gnntrain::stand_in {

using cuda::start_kernel;
using Floats = std::vector<float>;

inline void ok(cudaError_t error) { REQUIRE_MESSAGE(error == cudaSuccess, fault()); }
inline void ok(cublasStatus_t status) { REQUIRE_MESSAGE(status == CUBLAS_STATUS_SUCCESS, fault()); }

inline bool mentions(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

// A scope, and the resources made within it.
class Rig {
 public:
  explicit Rig(const Settings& settings = {}) : scope_(settings) {}

  ~Rig() {
    for (float* address : device_) cudaFree(address);
    for (float* address : pinned_) cudaFreeHost(address);
    for (cudaStream_t handle : streams_) cudaStreamDestroy(handle);
    for (cudaEvent_t handle : events_) cudaEventDestroy(handle);
    if (blas_ != nullptr) cublasLtDestroy(blas_);
  }

  float* device(std::size_t count) {
    ok(cudaMalloc(&device_.emplace_back(), count * sizeof(float)));
    return device_.back();
  }

  float* upload(const Floats& values) {
    float* address = device(values.size());
    ok(cudaMemcpyAsync(address, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
    ok(cudaDeviceSynchronize());
    return address;
  }

  float* pinned(float value) {
    ok(cudaHostAlloc(&pinned_.emplace_back(), sizeof value, cudaHostAllocDefault));
    *pinned_.back() = value;
    return pinned_.back();
  }

  cudaStream_t stream() {
    ok(cudaStreamCreateWithFlags(&streams_.emplace_back(), cudaStreamNonBlocking));
    return streams_.back();
  }

  cudaEvent_t event(unsigned flags = cudaEventBlockingSync) {
    ok(cudaEventCreateWithFlags(&events_.emplace_back(), flags));
    return events_.back();
  }

  cudaEvent_t record(cudaStream_t queue, unsigned flags = cudaEventBlockingSync) {
    ok(cudaEventRecord(event(flags), queue));
    return events_.back();
  }

  cublasLtHandle_t blas() {
    if (blas_ == nullptr) ok(cublasLtCreate(&blas_));
    return blas_;
  }

 private:
  Scope scope_;
  std::vector<float*> device_;
  std::vector<float*> pinned_;
  std::vector<cudaStream_t> streams_;
  std::vector<cudaEvent_t> events_;
  cublasLtHandle_t blas_ = nullptr;
};

inline Floats download(const float* address, std::size_t count, cudaStream_t stream = nullptr) {
  Floats values(count);
  ok(cudaMemcpyAsync(values.data(), address, count * sizeof(float), cudaMemcpyDeviceToHost, stream));
  return values;
}

inline void send(float* to, const float* from, cudaStream_t stream) {
  ok(cudaMemcpyAsync(to, from, sizeof(float), cudaMemcpyHostToDevice, stream));
}

template <class Kernel, class... Arguments>
cudaError_t run(Kernel kernel, dim3 grid, dim3 block, const Arguments&... arguments) {
  const cudaError_t error = start_kernel(kernel, grid, block, nullptr, arguments...);
  return error != cudaSuccess ? error : cudaDeviceSynchronize();
}

// Whether `action` ends a child process, as a signal or a sanitizer does.
template <class Action>
bool is_fatal(Action action) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    std::signal(SIGSEGV, SIG_DFL);
    action();
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status != 0;
}

inline __global__ void fill(float* out, std::int64_t first, int count, float value) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) out[first + i] = value;
}

inline __global__ void copy_one(float* out, const float* in) { *out = *in; }

}  // namespace gnntrain::stand_in
