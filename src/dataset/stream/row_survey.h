// One pass over streamed rows, before any is trained on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "dataset/stream/row_source.h"

namespace gnntrain {

struct RowSurvey {
  std::vector<RowPiece> pieces;
  // Its `own`, classes and scale. The statistics and vocabularies are those of the training rows.
  Encoding encoding;
  std::vector<double> class_counts;  // In training.
  std::uint64_t hash = 0;            // Of the files' bytes.
};

// Types the source's columns and surveys its rows, or takes both from the cache while the files are
// unchanged. `entry` gets its path there, if it has one. With a saved encoding, it only counts the rows.
// Throws DataError.
RowSurvey survey_rows_cached(RowSource& source, const DataRequest& data, std::uint64_t seed,
                             std::filesystem::path& entry);

}  // namespace gnntrain
