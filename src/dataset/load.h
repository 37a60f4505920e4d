#pragma once

#include <cstdint>

#include "dataset/data_request.h"
#include "dataset/dataset.h"

namespace gnntrain {

// What `import_cached` gives, with a random split if it has none of its own; `seed` changes only that. Where
// labels are needed, at least one node is for training.
Dataset load_dataset(const DataConfig& data, std::uint64_t seed, const DataUse& use = {});

// Throws a DataError that names a file which has changed since it was loaded, if the data are still read from
// it.
void check_files_unchanged(const Dataset& dataset);

// The second step of `load_dataset`, after `import_cached`.
void add_split(Dataset& dataset, const DataRequest& data, std::uint64_t seed);

}  // namespace gnntrain
