#pragma once

#include <cstdint>
#include <cstring>

namespace gnntrain {

// The bytes of a `Word` at any address, widened so that several can be packed into one.
template <class Word>
std::uint64_t load_word(const void* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

}  // namespace gnntrain
