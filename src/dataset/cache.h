// Data is imported once, and mapped from then on.
#pragma once

#include <filesystem>

#include "dataset/data_config.h"
#include "dataset/dataset.h"

namespace gnntrain {

// With `header`, the arrays are verified only if the entry has been written to since they last were.
enum class CacheCheck { header, everything };

struct CachedData {
  Dataset dataset;
  std::filesystem::path entry;  // Empty if the data is not in the cache.
  bool was_imported = false;
};

// The entry for this request if its inputs are unchanged, with the import's warnings logged again. Otherwise
// what `import_data` gives, which becomes the entry. With a saved encoding, the entry is used only if it has
// that very encoding, and none is written. A fault of the cache is a warning.
CachedData import_cached(const DataRequest& data, CacheCheck check);

}  // namespace gnntrain
