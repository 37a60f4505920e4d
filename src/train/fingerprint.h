// Hashes that tell whether a run's data are still the same, wherever their files are now.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "dataset/dataset.h"

namespace gnntrain {

// Stored in checkpoints, so the value for given bytes and seed must never change.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);

// For `edges`, `features`, `labels`, `split` and any streamed `rows`. It reads all of the data; if they are
// sharded it is collective, and has the same result.
using Fingerprint = std::map<std::string, std::uint64_t>;
Fingerprint fingerprint_of(const Dataset& dataset);

}  // namespace gnntrain
