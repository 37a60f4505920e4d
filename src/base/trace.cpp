#include "base/trace.h"

#include <algorithm>

#include "base/error.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
static void nvtxRangePushA(const char* /*name*/) {}
static void nvtxRangePop() {}
#endif

namespace gnntrain {
namespace {

std::atomic<Trace*> active = nullptr;
std::uint64_t traces_made = 0;

struct ThreadNumber {
  std::uint64_t trace = 0;
  std::uint32_t thread = 0;
};

thread_local ThreadNumber this_thread_number;

}  // namespace

Trace::Trace(std::size_t capacity) : events_(capacity), number_(++traces_made) {
  require(active.load() == nullptr, "there is a trace already");
  this_thread_number = {number_, threads_++};
  active = this;
}

Trace::~Trace() { active = nullptr; }

bool Trace::wants_events() {
  const Trace* trace = active.load(std::memory_order_acquire);
  return trace != nullptr && !trace->is_full();
}

void Trace::add(const char* name, TraceEvent::Kind kind, Duration start, std::int64_t amount) {
  Trace* trace = active.load(std::memory_order_acquire);
  if (trace == nullptr) return;
  const std::size_t place = trace->next_.fetch_add(1, std::memory_order_relaxed);
  if (place >= trace->events_.size()) return;
  if (this_thread_number.trace != trace->number_) this_thread_number = {trace->number_, trace->threads_++};
  trace->events_[place] = {name, kind, this_thread_number.thread, start, amount};
}

std::span<const TraceEvent> Trace::events() const {
  return std::span(events_).first(std::min(next_.load(), events_.size()));
}

Span::Span(const char* name, TraceEvent::Kind kind) : name_(name), kind_(kind) { nvtxRangePushA(name); }

Span::~Span() {
  nvtxRangePop();
  if (traced_) Trace::add(name_, kind_, start_, (wall_time() - start_).count());
}

}  // namespace gnntrain
