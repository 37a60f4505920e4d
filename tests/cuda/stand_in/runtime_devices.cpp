// The runtime's calls that find, choose and describe devices.
#include <cstdio>

#include "stand_in/intrinsics.h"
#include "stand_in/machine.h"
#include "stand_in/scheduler.h"

using namespace gnntrain::stand_in;  // NOLINT(google-build-using-namespace)

namespace {

void copy_size(dim3 size, int (&out)[3]) {
  out[0] = static_cast<int>(size.x);
  out[1] = static_cast<int>(size.y);
  out[2] = static_cast<int>(size.z);
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return runtime_call(AfterFault::answer, [&](Machine& state) {
    if (count == nullptr) return cudaErrorInvalidValue;
    *count = state.settings.devices;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call(AfterFault::answer, [&](Machine& state) {
    if (device < 0 || device >= state.settings.devices) return cudaErrorInvalidDevice;
    state.caller().device = device;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call(AfterFault::answer, [&](Machine& state) {
    if (device == nullptr) return cudaErrorInvalidValue;
    *device = state.caller().device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return runtime_call([&](Machine& /*state*/) {
    const unsigned schedule = flags & cudaDeviceScheduleMask;
    const bool valid = (flags & ~cudaDeviceMask) == 0 && (schedule & (schedule - 1)) == 0;
    return valid ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return runtime_call(AfterFault::answer, [&](Machine& state) {
    if (prop == nullptr) return cudaErrorInvalidValue;
    if (device < 0 || device >= state.settings.devices) return cudaErrorInvalidDevice;
    *prop = {};
    std::snprintf(prop->name, sizeof prop->name, "stand-in %d", device);
    prop->major = 9;
    prop->totalGlobalMem = state.settings.device_bytes;
    prop->sharedMemPerBlock = std::size_t{48} << 10;
    // Few, so that a grid sized by them is small and its threads have to loop.
    prop->multiProcessorCount = 4;
    prop->maxThreadsPerMultiProcessor = 2048;
    prop->warpSize = kLanes;
    prop->maxThreadsPerBlock = kMostThreadsInBlock;
    copy_size(kLargestBlock, prop->maxThreadsDim);
    copy_size(kLargestGrid, prop->maxGridSize);
    prop->unifiedAddressing = 1;
    prop->asyncEngineCount = 2;
    prop->pciBusID = device;
    prop->uuid.bytes[0] = static_cast<char>(1 + device);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return runtime_call([](Machine& state) {
    ++state.counters.blocking_calls;
    state.streams.finish_device(state.caller().device);
    return cudaSuccess;
  });
}

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  if (driverVersion == nullptr) return cudaErrorInvalidValue;
  const std::lock_guard lock(machine().mutex);
  *driverVersion = machine().driver_error() == cudaErrorInsufficientDriver ? 0 : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) {
  if (runtimeVersion == nullptr) return cudaErrorInvalidValue;
  *runtimeVersion = CUDART_VERSION;
  return cudaSuccess;
}

}  // extern "C"
