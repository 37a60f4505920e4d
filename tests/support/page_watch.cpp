#include "support/page_watch.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "base/memory.h"

namespace gnntrain::testing {
namespace {

const auto kPage = static_cast<std::uintptr_t>(getpagesize());
std::atomic<std::size_t> faults = 0;

void open_page(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  char* address = static_cast<char*>(fault->si_addr);
  if (mprotect(address - reinterpret_cast<std::uintptr_t>(address) % kPage, kPage, PROT_READ | PROT_WRITE) !=
      0)
    std::abort();
  ++faults;
}

}  // namespace

PageWatch::PageWatch(std::vector<std::span<const std::byte>> arrays) : arrays_(std::move(arrays)) {
  faults = 0;
  struct sigaction action = {};
  action.sa_sigaction = open_page;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &before_);
  protect(PROT_NONE);
}

PageWatch::~PageWatch() {
  protect(PROT_READ | PROT_WRITE);
  sigaction(SIGSEGV, &before_, nullptr);
}

std::size_t PageWatch::pages() { return faults; }

void PageWatch::protect(int protection) const {
  for (const std::span<const std::byte> array : arrays_) {
    const auto start = reinterpret_cast<std::uintptr_t>(array.data());
    const std::size_t skipped = round_up(start, kPage) - start;
    if (array.size() > skipped)
      mprotect(const_cast<std::byte*>(array.data()) + skipped, (array.size() - skipped) / kPage * kPage,
               protection);
  }
}

}  // namespace gnntrain::testing
