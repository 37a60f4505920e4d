#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "dataset/rows/row_source.h"
#include "dist/ranks.h"

namespace gnntrain {

// Some of a piece's rows of one side.
struct RowSlice {
  std::size_t piece = 0;
  Share rows;
};

// Rows that are held, and shuffled, together.
struct RowWindow {
  Share positions;  // Within the rank's epoch.
  std::vector<RowSlice> slices;
};

// Which rows a rank reads, and when. An epoch lines up the pieces, gives each rank an equal run of that line,
// and cuts the run into windows. So every row has one rank, and no rank needs another's word.
struct RowPlan {
  std::span<const RowPiece> pieces;
  Side side = Side::train;
  std::uint64_t rows = 0;  // On that side.
  std::uint64_t steps_per_epoch = 1;
  std::size_t pieces_per_window = 1;
  std::optional<std::uint64_t> seed;  // Without one, the rows keep the order of the files.
  std::size_t rank = 0;
  std::size_t ranks = 1;

  // How many all ranks have in a step, which counts from 0 across all epochs.
  std::size_t rows_of(std::uint64_t step) const;
  Share positions_of(std::uint64_t step) const;
  std::vector<RowWindow> windows_of(std::uint64_t epoch) const;
};

}  // namespace gnntrain
