#include "stand_in/memory.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "stand_in/sanitizer.h"

namespace gnntrain::stand_in {
namespace {

constexpr std::size_t kGuardBytes = std::size_t{16} << 20;
constexpr std::size_t kLazyBytes = std::size_t{1} << 30;
constexpr std::size_t kLazyPoisonBytes = std::size_t{1} << 20;
constexpr std::size_t kMostBytes = std::size_t{1} << 46;
constexpr std::size_t kLargestPageBytes = std::size_t{64} << 10;

// NaN when read as float or float16, yet not the poison, which a kernel might copy into a margin.
constexpr auto kPattern = [] {
  std::array<std::uint16_t, kLargestPageBytes / 2> pattern = {};
  pattern.fill(0x7FFA);
  return pattern;
}();

std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

std::array<Range, 2> margins(const Allocation& allocation) {
  const Range& range = allocation.range;
  const Range& pages = allocation.pages;
  return {{{pages.begin, static_cast<std::size_t>(range.begin - pages.begin)},
           {range.end(), static_cast<std::size_t>(pages.end() - range.end())}}};
}

// Writes the pattern. Returns the first byte that differed from it, or null.
const std::byte* restore(Range margin) {
  const std::byte* pattern = reinterpret_cast<const std::byte*>(kPattern.data()) +
                             reinterpret_cast<std::uintptr_t>(margin.begin) % 2;
  const std::byte* changed = nullptr;
  sanitizer::allow(margin.begin, margin.bytes);
  if (std::memcmp(margin.begin, pattern, margin.bytes) != 0) {
    changed = std::mismatch(margin.begin, margin.end(), pattern).first;
    std::memcpy(margin.begin, pattern, margin.bytes);
  }
  sanitizer::forbid(margin.begin, margin.bytes);
  return changed;
}

void poison(Range range) {
  if (range.bytes < kLazyBytes) {
    std::memset(range.begin, kPoison, range.bytes);
    return;
  }
  std::memset(range.begin, kPoison, kLazyPoisonBytes);
  std::memset(range.end() - kLazyPoisonBytes, kPoison, kLazyPoisonBytes);
}

void set_exposed(Allocation& allocation, bool exposed) {
  if (allocation.device == kPinned || allocation.exposed == exposed) return;
  const int access = exposed ? PROT_READ | PROT_WRITE : PROT_NONE;
  if (mprotect(allocation.pages.begin, allocation.pages.bytes, access) != 0) {
    std::perror("the CUDA stand-in cannot protect device memory");
    std::abort();
  }
  allocation.exposed = exposed;
}

}  // namespace

void* Memory::allocate(std::size_t bytes, int device, bool poisoned) {
  if (bytes > kMostBytes) return nullptr;
  const std::size_t page_bytes = round_up(bytes, static_cast<std::size_t>(sysconf(_SC_PAGESIZE)));
  const std::size_t mapping_bytes = page_bytes + 2 * kGuardBytes;
  void* mapping = mmap(nullptr, mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;

  Allocation allocation = {.mapping = {static_cast<std::byte*>(mapping), mapping_bytes}, .device = device};
  allocation.pages = {allocation.mapping.begin + kGuardBytes, page_bytes};
  // Overruns are commoner than underruns, so the bytes go as near the last guard as they can.
  allocation.range = {allocation.pages.end() - round_up(bytes, kAlignment), bytes};
  if (mprotect(allocation.pages.begin, page_bytes, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, mapping_bytes);
    return nullptr;
  }
  if (poisoned) poison(allocation.range);
  for (const Range margin : margins(allocation)) restore(margin);
  set_exposed(allocation, false);
  allocations_.emplace(mapping, allocation);
  return allocation.range.begin;
}

void Memory::release(const Allocation& allocation) {
  for (const Range margin : margins(allocation)) sanitizer::allow(margin.begin, margin.bytes);
  const Range mapping = allocation.mapping;
  munmap(mapping.begin, mapping.bytes);
  allocations_.erase(mapping.begin);
}

const Allocation* Memory::find(const void* address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second;
  return allocation.mapping.holds(address, 1) ? &allocation : nullptr;
}

bool Memory::on_device(const void* address, std::size_t bytes, int device) const {
  const Allocation* allocation = find(address);
  if (allocation == nullptr || !allocation->range.holds(address, bytes)) return false;
  return device == kEveryDevice ? allocation->device != kPinned : allocation->device == device;
}

std::string Memory::describe(const void* address) const {
  const Allocation* allocation = find(address);
  if (allocation == nullptr) return fmt::format("{}, which is in no allocation", address);
  return fmt::format(
      "offset {} of an allocation of {} bytes {}",
      static_cast<const std::byte*>(address) - allocation->range.begin, allocation->range.bytes,
      allocation->device == kPinned ? "on the host" : fmt::format("on device {}", allocation->device));
}

void Memory::expose(int device) {
  for (auto& [start, allocation] : allocations_) {
    set_exposed(allocation, device == kEveryDevice || device == allocation.device);
  }
}

Fault Memory::check_margins() {
  Fault fault;
  for (const auto& [start, allocation] : allocations_) {
    if (!allocation.exposed) continue;
    for (const Range margin : margins(allocation)) {
      const std::byte* changed = restore(margin);
      if (changed != nullptr) fault = {cudaErrorIllegalAddress, "a write to " + describe(changed)};
    }
  }
  return fault;
}

std::vector<std::byte> Memory::small_contents() const {
  std::vector<std::byte> contents;
  for (const auto& [start, allocation] : allocations_) {
    if (allocation.exposed && allocation.range.bytes < std::size_t{32} << 20)
      contents.insert(contents.end(), allocation.range.begin, allocation.range.end());
  }
  return contents;
}

std::size_t Memory::live_allocations() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(allocations_, [](const auto& entry) { return entry.second.counted; }));
}

std::size_t Memory::used_bytes(int device) const {
  std::size_t bytes = 0;
  for (const auto& [start, allocation] : allocations_) {
    if (allocation.counted && allocation.device == device) bytes += allocation.range.bytes;
  }
  return bytes;
}

void Memory::stop_counting_existing() {
  for (auto& [start, allocation] : allocations_) allocation.counted = false;
}

}  // namespace gnntrain::stand_in
