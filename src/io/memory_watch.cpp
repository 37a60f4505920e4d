#include "io/memory_watch.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

#include "io/file.h"
#include "io/mapped_pages.h"

namespace gnntrain {
namespace {

// Until memory could have filled `room`, were the pages of files mapped as fast as they can be.
std::chrono::microseconds time_to_fill(std::size_t room) {
  constexpr std::size_t kBytesInAMicrosecond = 64'000;
  return std::chrono::microseconds(std::clamp<std::size_t>(room / kBytesInAMicrosecond, 1'000, 100'000));
}

}  // namespace

void end_process(const Error& error) {
  const std::string report = error.report();
  [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, report.data(), report.size());
  remove_open_drafts();
  _exit(static_cast<int>(error.code()));
}

ResidentMemory resident_memory() {
  const Descriptor file(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
  std::array<char, 128> text{};
  if (read(file.number(), text.data(), text.size() - 1) <= 0) return {};
  char* next = text.data();
  std::array<std::size_t, 3> bytes{};  // Of address space, resident, and of those in files.
  for (std::size_t& each : bytes)
    each = std::strtoull(next, &next, 10) * static_cast<std::size_t>(getpagesize());
  return {bytes[1] - std::min(bytes[1], bytes[2]), bytes[2]};
}

MemoryWatch::MemoryWatch(std::size_t limit, std::size_t ceiling, std::function<Error()> refusal)
    : limit_(limit), ceiling_(ceiling), refusal_(std::move(refusal)) {
  try {
    thread_ = std::thread([this] { watch(); });
  } catch (const std::system_error& error) {
    throw ResourceError("cannot start a thread: " + error.code().message(),
                        "raise the job's limits on processes (ulimit -u) and on virtual memory (ulimit -v)");
  }
}

MemoryWatch::~MemoryWatch() {
  {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
  }
  ended_.notify_one();
  thread_.join();
}

// The second half of the limit is for what comes between two looks. Mapped pages get a sixteenth even so, or
// work on them would stand still.
void MemoryWatch::watch() {
  std::size_t undroppable = 0;
  for (std::unique_lock lock(mutex_); !has_ended_;) {
    ResidentMemory now = resident_memory();
    if (now.own > ceiling_) end_process(refusal_());
    const std::size_t most = std::max(limit_ / 2, now.own + undroppable + limit_ / 16);
    if (now.own + now.mapped > most) {
      drop_mapped_pages();
      now = resident_memory();
      undroppable = undroppable == 0 ? now.mapped : std::min(undroppable, now.mapped);
    }
    ended_.wait_for(lock, time_to_fill(most - std::min(most, now.own + now.mapped)));
  }
}

}  // namespace gnntrain
