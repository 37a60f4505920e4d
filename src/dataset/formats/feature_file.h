#pragma once

#include <filesystem>

#include "encode/encoding.h"
#include "table/string_index.h"

namespace gnntrain {

// Features that are kept beside a node table, by the file's ending: a .npy or .npz matrix with a row
// for each of `ids`, or a .json object from each id to the numbers of the features that are 1.
// They are scaled as `saved` says, if it is given. Every fault is a DataError.
FeaturePart read_feature_file(const std::filesystem::path& path, const StringIndex& ids, Normalize normalize,
                              const PartEncoding* saved = nullptr);

}  // namespace gnntrain
