// What the system keeps in memory of the mappings that io/mappings.h knows.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

namespace gnntrain {

// As `own_mapping`, for a file without a name that stands in for memory. `mapped_from` does not know it, so
// that nothing is read in another way for having been spilled.
std::shared_ptr<const char> own_spilled_block(void* start, std::size_t size);

// Whether `bytes` lie in a mapping of either kind.
bool is_on_disk(std::string_view bytes);

// Of those arrays that do not.
template <class... Arrays>
std::size_t held_bytes(const Arrays&... arrays) {
  const auto held = [](const auto& array) {
    const std::size_t bytes = array.size() * sizeof(*array.data());
    return is_on_disk({reinterpret_cast<const char*>(array.data()), bytes}) ? 0 : bytes;
  };
  return (held(arrays) + ...);
}

// The pages of all mappings stop counting as resident until they are used again. Their content stays.
void drop_mapped_pages();

// From now on, a page that is missing from one of the present mappings is read alone. Otherwise up to 4 MB
// around it are read too, and where the files are larger than memory, those push out pages that are in use.
void read_mapped_pages_singly();

}  // namespace gnntrain
