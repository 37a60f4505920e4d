#include "stand_in/machine.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "stand_in/sanitizer.h"

namespace gnntrain::stand_in {

Settings default_settings() {
  const auto read = [](const char* name, auto& number) {
    const char* text = std::getenv(name);
    if (text == nullptr) return;
    const char* end = text + std::strlen(text);
    const auto [stop, error] = std::from_chars(text, end, number);
    if (error == std::errc() && stop == end) return;
    std::fprintf(stderr, "%s is '%s', which is not a whole number\n", name, text);
    std::abort();
  };
  Settings settings;
  read("GNNTRAIN_STAND_IN_BYTES", settings.device_bytes);
  read("GNNTRAIN_STAND_IN_DEVICES", settings.devices);
  read("GNNTRAIN_STAND_IN_FAILING_SUM", settings.failing_sum);
  int dry = 0;
  read("GNNTRAIN_STAND_IN_DRY", dry);
  settings.dry = dry != 0;
  return settings;
}

Caller& Machine::caller() const {
  thread_local Caller state;
  if (state.restarts != restarts) state = {.restarts = restarts};
  return state;
}

cudaError_t Machine::driver_error() const {
  if (settings.driver_error != 0) return static_cast<cudaError_t>(settings.driver_error);
  return settings.devices > 0 ? cudaSuccess : cudaErrorNoDevice;
}

std::shared_ptr<Stream> Machine::find_stream(cudaStream_t handle) {
  const std::shared_ptr<Stream> stream = find_stream_to_launch(handle);
  return stream != nullptr && stream->captured ? nullptr : stream;
}

std::shared_ptr<Stream> Machine::find_stream_to_launch(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return streams.default_stream(caller().device);
  const std::shared_ptr<Stream>* stream = stream_handles.find(handle);
  return stream != nullptr ? *stream : nullptr;
}

Mark Machine::enqueue(Stream& stream, double seconds, int device, std::function<Fault()> work) {
  return streams.enqueue(stream, seconds, [this, device, work = std::move(work)] {
    if (fault) return;
    memory.expose(device);
    exposed = true;
    raise(work());
  });
}

void Machine::launch(Stream& stream, std::function<Fault()> work, std::array<std::uint64_t, 3> algorithm) {
  ++counters.launches;
  streams.pass_host_time(settings.issue_seconds);
  if (stream.captured) return stream.captured->push_back({std::move(work), algorithm});
  enqueue_launch(stream, std::move(work));
}

void Machine::enqueue_launch(Stream& stream, std::function<Fault()> work) {
  if (settings.dry) {
    streams.enqueue(stream, settings.kernel_seconds, {});
    return;
  }
  enqueue(stream, settings.kernel_seconds, stream.device, [this, work = std::move(work)] {
    if (!settings.counts_changes) return work();
    const std::vector<std::byte> before = memory.small_contents();
    Fault outcome = work();
    const std::vector<std::byte> after = memory.small_contents();
    for (std::size_t at = 0; at < before.size(); ++at)
      counters.changed_bytes += before[at] != after[at] ? 1 : 0;
    return outcome;
  });
}

void Machine::raise(Fault new_fault) {
  if (!fault) fault = std::move(new_fault);
}

void Machine::end_call() {
  if (std::exchange(exposed, false)) memory.expose(kNoDevice);
}

void Machine::restart(const Settings& new_settings) {
  streams.finish_device(kEveryDevice);
  end_call();
  settings = new_settings;
  fault = {};
  ++restarts;
}

// Never destroyed, because the destructors of static objects may still make calls.
Machine& machine() {
  static Machine* const instance = [] {
    auto* made = new Machine;
    sanitizer::ignore_leak(made);
    return made;
  }();
  return *instance;
}

cudaError_t runtime_call(AfterFault after_fault, const std::function<cudaError_t(Machine&)>& body) {
  Machine& state = machine();
  const std::lock_guard lock(state.mutex);
  cudaError_t error = state.driver_error();
  if (error == cudaSuccess && !(state.fault && after_fault == AfterFault::refuse)) error = body(state);
  state.end_call();
  if (state.fault && after_fault != AfterFault::answer) error = state.fault.error;
  if (error != cudaSuccess && error != cudaErrorNotReady) state.caller().last_error = error;
  return error;
}

}  // namespace gnntrain::stand_in
