#include "dataset/formats/numpy_features.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "graph/graph.h"
#include "io/spill.h"

namespace gnntrain {
namespace {

constexpr std::size_t kTileValues = std::size_t{1} << 21;
constexpr std::size_t kRowGrain = 2048;
constexpr const char* kSaveSparse = "save the matrix again with scipy.sparse.save_npz(path, matrix.tocsr())";

void check_shape(const std::string& name, std::size_t rows, std::size_t width, std::size_t nodes) {
  if (rows != nodes) {
    throw DataError({name}, fmt::format("there are {} rows of features, but {} labels", rows, nodes),
                    "save one row and one label for each node; the label -1 means unlabelled");
  }
  if (width == 0 || width > kMaxNodes) {
    throw DataError({name}, fmt::format("the features have {} columns", width),
                    fmt::format("save between 1 and {} columns", kMaxNodes));
  }
}

[[noreturn]] void fail_not_finite(const std::string& name, std::size_t row, std::size_t column,
                                  const std::string& value) {
  throw DataError({name},
                  fmt::format("row {}, column {} is {}, which is not a finite float32", row, column, value),
                  "fill in or rescale such values, for example with numpy.nan_to_num");
}

// Adding one to an exponent of all ones carries into the sign bit, so a tile needs only adds and ors.
constexpr std::uint32_t exponent_carry(float value) {
  return (std::bit_cast<std::uint32_t>(value) & 0x7F800000U) + 0x00800000U;
}
constexpr std::uint32_t exponent_carry(Half value) { return ((value.bits & 0x7C00U) + 0x0400U) << 16; }

template <class T>
void check_finite(std::span<const T> values, const NpyArray& array, FeatureUse use) {
  if (use == FeatureUse::unread) return;
  parallel_ranges(values.size(), kTileValues, [&](std::size_t begin, std::size_t end) {
    const std::span<const T> tile = values.subspan(begin, end - begin);
    std::uint32_t carries = 0;
    for (const T value : tile) carries |= exponent_carry(value);
    if (use == FeatureUse::copied) release_mapped_pages(bytes_of(tile));
    if (carries >> 31 == 0) return;
    const auto bad =
        std::find_if(tile.begin(), tile.end(), [](T value) { return exponent_carry(value) >> 31 != 0; });
    const std::size_t index = begin + static_cast<std::size_t>(bad - tile.begin());
    const std::size_t rows = array.shape()[0];
    const std::size_t row = index / (array.size() / rows);
    const std::size_t column = index % (array.size() / rows);
    fail_not_finite(array.name(), row, column,
                    array.element_text(array.header().fortran_order ? column * rows + row : index));
  });
}

SharedArray<float> convert_to_rows(const NpyArray& array, std::size_t rows, std::size_t width) {
  const SpillArray<float> values(array.size());
  parallel_ranges(rows, kRowGrain, [&](std::size_t begin, std::size_t end) {
    if (!array.header().fortran_order) {
      return array.read<float>(begin * width, {&values[begin * width], (end - begin) * width});
    }
    Array<float> run(end - begin);
    for (std::size_t column = 0; column < width; ++column) {
      array.read<float>(column * rows + begin, run);
      for (std::size_t row = begin; row < end; ++row) values[row * width + column] = run[row - begin];
    }
  });
  return values.share();
}

[[noreturn]] void fail_sparse(const NpyArray& array, const std::string& cause) {
  throw DataError({array.name()}, cause, kSaveSparse);
}

Array<std::uint64_t> read_integers(const NpyArray& array, std::size_t count) {
  if (!array.header().is_integer() || array.size() != count) {
    fail_sparse(array, fmt::format("expected {} integers, but found {}", count, array.header().describe()));
  }
  return array.read_all<std::uint64_t>();
}

Array<std::uint32_t> read_indices(const NpyArray& array, std::size_t count, std::size_t limit) {
  const Array<std::uint64_t> wide = read_integers(array, count);
  Array<std::uint32_t> indices(count);
  for (std::size_t entry = 0; entry < count; ++entry) {
    if (wide[entry] >= limit) {
      fail_sparse(array, fmt::format("entry {} is {}, outside the matrix's 0 to {}", entry,
                                     array.element_text(entry), limit - 1));
    }
    indices[entry] = static_cast<std::uint32_t>(wide[entry]);
  }
  return indices;
}

// The row (of CSR) or column (of CSC) that each of `count` entries is in.
Array<std::uint32_t> expand_pointers(const NpyArray& array, std::size_t count, std::size_t lines) {
  const Array<std::uint64_t> starts = read_integers(array, lines + 1);
  if (starts[0] != 0 || starts[lines] != count || !std::is_sorted(starts.begin(), starts.end())) {
    fail_sparse(array, fmt::format("the offsets do not ascend from 0 to the {} stored values", count));
  }
  Array<std::uint32_t> indices(count);
  for (std::size_t line = 0; line < lines; ++line) {
    std::fill(indices.data() + starts[line], indices.data() + starts[line + 1],
              static_cast<std::uint32_t>(line));
  }
  return indices;
}

struct Coordinates {
  Array<std::uint32_t> rows;
  Array<std::uint32_t> columns;
};

Coordinates read_csr_coordinates(const NpzFile& file, const std::string& prefix, std::size_t count,
                                 std::size_t rows, std::size_t width) {
  return {expand_pointers(file.array(prefix + "indptr"), count, rows),
          read_indices(file.array(prefix + "indices"), count, width)};
}

Coordinates read_coordinates(const NpzFile& file, std::size_t count, std::size_t rows, std::size_t width) {
  const NpyArray stored = file.array("format");
  const std::string format = stored.size() == 1 ? stored.element_text(0) : "";
  if (format == "csr") return read_csr_coordinates(file, "", count, rows, width);
  if (format == "csc") {
    return {read_indices(file.array("indices"), count, rows),
            expand_pointers(file.array("indptr"), count, width)};
  }
  if (format == "coo") {
    return {read_indices(file.array("row"), count, rows), read_indices(file.array("col"), count, width)};
  }
  fail_sparse(stored, fmt::format("the sparse format is '{}', not csr, csc or coo", format));
}

struct Entry {
  std::uint32_t column = 0;
  float value = 0;
};

struct EntryRows {
  Array<std::uint64_t> offsets;
  Array<Entry> entries;
};

// Repeats keep the file's order, so that their sum is always rounded alike.
EntryRows sort_entries(const Coordinates& places, const Array<float>& values, std::size_t rows) {
  EntryRows sorted{Array<std::uint64_t>(rows + 1), Array<Entry>(values.size())};
  for (const std::uint32_t row : places.rows) ++sorted.offsets[row];
  std::partial_sum(sorted.offsets.begin(), sorted.offsets.end(), sorted.offsets.begin());
  for (std::size_t entry = values.size(); entry-- > 0;) {
    sorted.entries[--sorted.offsets[places.rows[entry]]] = {places.columns[entry], values[entry]};
  }
  const auto by_column = [](const Entry& left, const Entry& right) { return left.column < right.column; };
  parallel_ranges(rows, kRowGrain, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      Entry* first = sorted.entries.data() + sorted.offsets[row];
      Entry* last = sorted.entries.data() + sorted.offsets[row + 1];
      if (!std::is_sorted(first, last, by_column)) std::stable_sort(first, last, by_column);
    }
  });
  return sorted;
}

SparseFeatures sum_repeats(const EntryRows& sorted, std::size_t width, const std::string& name) {
  Array<std::uint64_t> offsets(sorted.offsets.size());
  Array<std::uint32_t> columns(sorted.entries.size());
  Array<float> values(sorted.entries.size());
  std::size_t count = 0;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    for (std::size_t index = sorted.offsets[row]; index < sorted.offsets[row + 1]; ++index) {
      const Entry entry = sorted.entries[index];
      if (count == offsets[row] || columns[count - 1] != entry.column) columns[count++] = entry.column;
      const float sum = values[count - 1] += entry.value;
      if (!std::isfinite(sum)) fail_not_finite(name, row, entry.column, fmt::format("{}", sum));
    }
    offsets[row + 1] = count;
  }
  columns.resize(count);
  values.resize(count);
  return {width, std::move(offsets), std::move(columns), std::move(values)};
}

// `locate` is given the number of entries and the width.
SparseFeatures read_matrix(const NpzFile& file, const std::string& prefix, std::size_t nodes,
                           FunctionRef<Coordinates(std::size_t, std::size_t)> locate) {
  const NpyArray stored_shape = file.array(prefix + "shape");
  const Array<std::uint64_t> shape = read_integers(stored_shape, 2);
  check_shape(prefix.empty() ? file.name() : stored_shape.name(), shape[0], shape[1], nodes);
  const NpyArray data = file.array(prefix + "data");
  if (data.header().is_text()) fail_sparse(data, "the values are text, not numbers");
  const EntryRows sorted = sort_entries(locate(data.size(), shape[1]), data.read_all<float>(), nodes);
  return sum_repeats(sorted, shape[1], file.name());
}

}  // namespace

std::size_t check_dense_features(const NpyArray& array, std::size_t nodes) {
  const NpyHeader& header = array.header();
  if (header.is_text() || header.shape.empty() || header.shape.size() > 2) {
    throw DataError({array.name()}, "the features are " + header.describe(),
                    "save numbers of shape [nodes, features]");
  }
  const std::size_t width = header.shape.size() == 2 ? header.shape[1] : 1;
  check_shape(array.name(), header.shape[0], width, nodes);
  return width;
}

DenseFeatures read_dense_features(const NpyArray& array, std::size_t nodes, FeatureUse use) {
  const NpyHeader& header = array.header();
  DenseFeatures dense{check_dense_features(array, nodes)};
  const bool in_place = header.kind == NpyKind::floating && array.is_viewable();
  if (in_place && header.item_size == sizeof(Half)) {
    dense.halves = array.view<Half>();
    check_finite<Half>(dense.halves, array, use);
  } else {
    dense.floats = in_place && header.item_size == sizeof(float) ? array.view<float>()
                                                                 : convert_to_rows(array, nodes, dense.width);
    check_finite<float>(dense.floats, array, use);
  }
  return dense;
}

EncodedEdges read_edge_array_features(const NpyArray& array, const std::string& relation, std::size_t edges,
                                      const DataRequest& data) {
  return edge_matrix(data, relation, edges, [&] {
    if (array.shape().empty() || array.shape()[0] != edges)
      throw DataError({array.name()},
                      fmt::format("this is {}, but there are {} edges", array.header().describe(), edges),
                      "save a row of features for each edge, or set data.edge_features to false");
    return NodeFeatures{read_dense_features(array, edges, FeatureUse::in_place)};
  });
}

SparseFeatures read_sparse_features(const NpzFile& file, std::size_t nodes) {
  if (!file.has("format")) {
    throw DataError({file.name()}, "this is not a SciPy sparse matrix: it has no array 'format'",
                    "save sparse features with scipy.sparse.save_npz, or dense ones with numpy.save");
  }
  return read_matrix(file, "", nodes, [&](std::size_t count, std::size_t width) {
    return read_coordinates(file, count, nodes, width);
  });
}

SparseFeatures read_csr_matrix(const NpzFile& file, const std::string& prefix, std::size_t nodes) {
  return read_matrix(file, prefix, nodes, [&](std::size_t count, std::size_t width) {
    return read_csr_coordinates(file, prefix, count, nodes, width);
  });
}

}  // namespace gnntrain
