#pragma once

#include <cstdint>

#include "dataset/cache.h"
#include "dataset/data_request.h"
#include "dataset/dataset.h"

namespace gnntrain {

// The rows, and their graph without any edge between the nodes of a held-out row. If they name no nodes, the
// graph is one without any. A split without a share
// for training stands for new rows, which are all predicted. Throws ConfigError or DataError.
Dataset load_rows(const DataRequest& data, std::uint64_t seed, CacheCheck check = CacheCheck::header);

}  // namespace gnntrain
