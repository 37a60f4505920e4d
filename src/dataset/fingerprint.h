// Hashes that tell whether a run's data are still the same, wherever their files are now.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "dataset/dataset.h"
#include "io/file.h"
#include "io/safetensors.h"

namespace gnntrain {

// Stored in runs, so the value for given bytes and seed must never change.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);
// The same for the bytes of its values.
std::uint64_t hash_tensor(const StreamedTensor& tensor, std::uint64_t seed);

template <class... T>
std::uint64_t hash_all(std::span<const T>... arrays) {
  std::uint64_t hash = 0;
  ((hash = hash_bytes(bytes_of(arrays), hash)), ...);
  return hash;
}

// For `edges`, `features`, `labels` and `split`. It reads all of the data; if they are
// sharded it is collective, and has the same result.
using Fingerprint = std::map<std::string, std::uint64_t>;
Fingerprint fingerprint_of(const Dataset& dataset);

// Such as "features, labels"; empty if there is no change.
std::string changed_parts(const Fingerprint& before, const Fingerprint& now);

}  // namespace gnntrain
