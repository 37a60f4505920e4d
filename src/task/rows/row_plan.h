// Which streamed rows a rank reads, and when.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/permutation.h"
#include "dataset/stream/row_source.h"
#include "dist/ranks.h"
#include "task/stint.h"

namespace gnntrain {

// Some of a piece's rows of one side.
struct RowSlice {
  std::size_t piece = 0;
  Share rows;  // Among those that are not used.
  // For each of the piece's rows, whether an earlier stint of the epoch has used it. Null if none has.
  std::shared_ptr<const std::vector<bool>> is_used;

  // Of its rows, among all of the piece's on that side.
  std::vector<std::size_t> numbers() const;
};

// Rows that are held, and shuffled, together.
struct RowWindow {
  Share positions;  // Within the rank's epoch.
  std::vector<RowSlice> slices;
};

// An epoch lines up the pieces, gives each rank an equal run of that line, and cuts the run into windows. So
// every row has one rank, and no rank needs another's word.
//
// A stint that begins within an epoch works out which rows the stints before it have used, without reading
// any, and shares out the rest of the line in the same way. Its positions count from 0 again.
struct RowPlan {
  std::span<const RowPiece> pieces;
  Split side = Split::train;
  std::uint64_t rows = 0;  // On that side.
  std::uint64_t steps_per_epoch = 1;
  std::size_t pieces_per_window = 1;
  std::optional<std::uint64_t> seed;  // Without one, the rows keep the order of the files.
  std::size_t rank = 0;
  std::size_t ranks = 1;
  // The last has `ranks`, and the plan serves the steps from its first on. Empty if they took all steps.
  std::vector<Stint> stints;

  // How many all ranks have in a step, which counts from 0 across all epochs.
  std::size_t rows_of(std::uint64_t step) const;
  Share positions_of(std::uint64_t step) const;
  std::vector<RowWindow> windows_of(std::uint64_t epoch) const;
  // From a window's positions to the rows of its slices, end to end. None without a seed.
  std::optional<Permutation> order_of(std::uint64_t epoch, const RowWindow& window) const;
};

}  // namespace gnntrain
