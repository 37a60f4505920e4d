// Tells streamed rows apart from one run to the next. A row is known by its place in its file. It is also
// known by its id, or failing that by its values, and so in any file and any order. Where rows often agree by
// chance, their values count only if far more of them agree than chance explains.
#pragma once

#include <cstddef>

#include "dataset/stream/rows.h"
#include "task/trained_on.h"

namespace gnntrain {

// Beyond this many, rows are known by their place alone, so that memory does not grow with a log.
inline constexpr std::size_t kMostKeyedRows = std::size_t{1} << 24;

// It leaves the keys unsorted. What a held-out row is known by is not added, so the run's own stay held out.
void add_training_rows(const Rows& rows, TrainedOn& trained_on);

// Takes those rows out of validation and test, with a warning.
void leave_out_rows(Rows& rows, const TrainedOn& trained_on);

// How many held-out rows have the values of a training row. 0 unless most of those differ.
std::size_t count_repeated_rows(const Rows& rows);

}  // namespace gnntrain
