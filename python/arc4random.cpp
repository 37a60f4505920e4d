// arc4random_buf came with glibc 2.36. With this one, the wheel's program starts on 2.35 too.
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>

extern "C" void arc4random_buf(void* buffer, std::size_t size) noexcept {
  constexpr std::size_t kMostAtOnce = 256;
  for (std::size_t done = 0; done < size; done += kMostAtOnce) {
    if (getentropy(static_cast<char*>(buffer) + done, std::min(size - done, kMostAtOnce)) != 0) std::abort();
  }
}
