#include "linalg/centered_rows.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"

namespace gnntrain {

OwnedMatrix::OwnedMatrix(Backend& backend, std::size_t rows, std::size_t cols)
    : values_(backend), cols_(cols) {
  values_.reset_exactly(rows * cols);
  values_.reset_to_zeros(rows * cols);
}

OwnedMatrix::OwnedMatrix(Backend& backend, std::span<const float> values, std::size_t cols)
    : values_(backend), cols_(cols) {
  values_.upload(values);
}

void multiply(Backend& backend, ConstMatrix left, ConstMatrix right, DeviceMatrix output) {
  const LinearTerm term = {left, right};
  backend.run(Linear{{&term, 1}, {}, output});
}

// This product is the gradient of a linear layer's weight. The op reads only the shape of that weight.
void multiply_transposed(Backend& backend, ConstMatrix left, ConstMatrix right, DeviceMatrix output) {
  const LinearTerm term = {.input = left, .weight = output, .weight_gradient = output};
  backend.run(LinearBackward{{&term, 1}, {right}});
}

namespace {

constexpr std::size_t kChunkRows = 32'768;
constexpr std::size_t kChunkValues = std::size_t{4} << 20;

float dense_value(const DenseFeatures& dense, std::size_t at) {
  return dense.floats.empty() ? to_float(dense.halves[at]) : dense.floats[at];
}

std::vector<std::size_t> cut_rows(const NodeFeatures& features, std::size_t rows) {
  const auto values_before = [&](std::size_t row) {
    return row * features.dense.width + (features.sparse.width > 0 ? features.sparse.offsets[row] : 0);
  };
  std::vector<std::size_t> cuts = {0};
  for (std::size_t row = 1; row <= rows; ++row) {
    if (row == rows || row - cuts.back() == kChunkRows ||
        values_before(row) - values_before(cuts.back()) >= kChunkValues)
      cuts.push_back(row);
  }
  return cuts;
}

// In the host's memory, chunks that stay would be a second copy of the features.
bool has_room(const Backend& backend, const NodeFeatures& features, std::size_t rows, std::size_t chunks) {
  const std::size_t words =
      rows * (features.dense.width + 1) + 4 * features.sparse.values.size() + chunks * features.sparse.width;
  const std::optional<GpuInfo> gpu = backend.gpu();
  return words * sizeof(float) <= (gpu ? gpu->free_bytes / 2 : std::size_t{64} << 20);
}

}  // namespace

ColumnMoments column_moments(const NodeFeatures& features, std::size_t rows) {
  const auto for_each_value = [&](const auto& visit) {
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t col = 0; col < features.dense.width; ++col)
        visit(col, dense_value(features.dense, row * features.dense.width + col));
    }
    for (std::size_t at = 0; at < features.sparse.values.size(); ++at)
      visit(features.dense.width + features.sparse.columns[at], features.sparse.values[at]);
  };
  std::vector<double> means(features.width());
  for_each_value([&](std::size_t col, float value) { means[col] += value; });
  for (double& mean : means) mean /= static_cast<double>(rows);

  std::vector<double> squares(means.size());
  std::vector<std::size_t> zeros(means.size(), rows);
  for_each_value([&](std::size_t col, float value) {
    squares[col] += (value - means[col]) * (value - means[col]);
    --zeros[col];
  });
  ColumnMoments moments = {{means.begin(), means.end()}};
  for (std::size_t col = 0; col < means.size(); ++col)
    moments.squares += squares[col] + static_cast<double>(zeros[col]) * means[col] * means[col];
  return moments;
}

CenteredRows::CenteredRows(Backend& backend, NodeFeatures features, std::size_t rows,
                           std::span<const float> means, float scale)
    : backend_(&backend),
      features_(std::move(features)),
      dense_means_(means.data(), means.data() + features_.dense.width),
      sparse_shifts_(backend),
      scale_(scale),
      cuts_(cut_rows(features_, rows)),
      tall_(backend),
      part_(backend) {
  std::vector<float> shifts;
  for (const float mean : means.subspan(features_.dense.width)) shifts.push_back(-mean * scale);
  if (!shifts.empty()) sparse_shifts_.upload(shifts);
  const std::size_t count = cuts_.size() - 1;
  const std::size_t kept = has_room(backend, features_, rows, count) ? count : 1;
  while (chunks_.size() < kept) chunks_.emplace_back(backend);
}

void CenteredRows::load_dense(Chunk& chunk) {
  const std::size_t width = features_.dense.width;
  host_rows_.reset(chunk.rows * width);
  parallel_ranges(chunk.rows, 1024, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      for (std::size_t col = 0; col < width; ++col) {
        host_rows_[row * width + col] =
            (dense_value(features_.dense, (chunk.first + row) * width + col) - dense_means_[col]) * scale_;
      }
    }
  });
  chunk.dense.upload(host_rows_);
}

void CenteredRows::load_sparse(Chunk& chunk) const {
  const SparseFeatures& sparse = features_.sparse;
  const std::uint64_t start = sparse.offsets[chunk.first];
  std::vector<std::uint32_t> offsets;
  for (const std::uint64_t offset : sparse.offsets.subspan(chunk.first, chunk.rows + 1))
    offsets.push_back(low_word(offset - start));
  const std::span<const std::uint32_t> columns = sparse.columns.subspan(start, offsets.back());
  std::vector<float> values;
  for (const float value : sparse.values.subspan(start, offsets.back())) values.push_back(value * scale_);
  chunk.sparse.offsets.upload(offsets);
  chunk.sparse.columns.upload(columns);
  chunk.sparse.values.upload(values);

  std::vector<std::uint32_t> starts(sparse.width + 1);
  for (const std::uint32_t column : columns) ++starts[column + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  chunk.transposed.offsets.upload(starts);
  std::vector<std::uint32_t> rows(columns.size());
  std::vector<float> by_column(columns.size());
  for (std::uint32_t row = 0; row < chunk.rows; ++row) {
    for (std::uint32_t at = offsets[row]; at < offsets[row + 1]; ++at) {
      const std::uint32_t place = starts[columns[at]]++;
      rows[place] = row;
      by_column[place] = values[at];
    }
  }
  chunk.transposed.columns.upload(rows);
  chunk.transposed.values.upload(by_column);
}

void CenteredRows::for_each_chunk(FunctionRef<void(const Chunk&)> visit) {
  for (std::size_t index = 0; index + 1 < cuts_.size(); ++index) {
    Chunk& chunk = chunks_[index % chunks_.size()];
    if (chunk.rows == 0 || chunk.first != cuts_[index]) {
      chunk.first = cuts_[index];
      chunk.rows = cuts_[index + 1] - cuts_[index];
      if (features_.dense.width > 0) load_dense(chunk);
      if (features_.sparse.width > 0) load_sparse(chunk);
    }
    visit(chunk);
  }
}

void CenteredRows::for_each_product(ConstMatrix right, FunctionRef<void(const Chunk&, ConstMatrix)> visit) {
  const ConstMatrix for_dense = right.slice(0, features_.dense.width);
  const ConstMatrix for_sparse = right.slice(for_dense.rows, features_.sparse.width);
  const OwnedMatrix bias(*backend_, 1, right.cols);
  if (for_sparse.rows > 0)
    multiply(*backend_, {sparse_shifts_.data(), 1, for_sparse.rows}, for_sparse, bias.view());
  for_each_chunk([&](const Chunk& chunk) {
    const DeviceMatrix product = {tall_.reset(chunk.rows * right.cols), chunk.rows, right.cols};
    if (for_dense.rows > 0)
      multiply(*backend_, {chunk.dense.data(), chunk.rows, for_dense.rows}, for_dense, product);
    if (for_sparse.rows > 0) {
      backend_->run(Aggregate{chunk.sparse.view(),
                              for_sparse,
                              {bias.view().data, product.slice(0, for_dense.rows > 0 ? chunk.rows : 0)},
                              product});
    }
    visit(chunk, product);
  });
}

// The sparse columns' means would be multiplied by the sums of `right`'s columns over all chunks, which are
// zero.
void CenteredRows::add_transposed(const Chunk& chunk, ConstMatrix right, DeviceMatrix sums) {
  const auto so_far = [&](DeviceMatrix rows) {
    return Epilogue{.addend = rows.slice(0, chunk.first > 0 ? rows.rows : 0)};
  };
  const DeviceMatrix of_dense = sums.slice(0, features_.dense.width);
  const DeviceMatrix of_sparse = sums.slice(of_dense.rows, features_.sparse.width);
  if (of_dense.rows > 0) {
    const DeviceMatrix part = {part_.reset(of_dense.size()), of_dense.rows, of_dense.cols};
    multiply_transposed(*backend_, {chunk.dense.data(), chunk.rows, of_dense.rows}, right, part);
    backend_->run(Elementwise{part, so_far(of_dense), of_dense});
  }
  if (of_sparse.rows > 0)
    backend_->run(Aggregate{chunk.transposed.view(), right, so_far(of_sparse), of_sparse});
}

Array<float> CenteredRows::times(ConstMatrix right) {
  Array<float> all(cuts_.back() * right.cols);
  for_each_product(right, [&](const Chunk& chunk, ConstMatrix product) {
    backend_->download(product.data.as<const std::byte>(),
                       std::as_writable_bytes(std::span(&all[chunk.first * right.cols], product.size())));
  });
  return all;
}

void CenteredRows::gram_times(ConstMatrix right, DeviceMatrix output) {
  for_each_product(right,
                   [&](const Chunk& chunk, ConstMatrix product) { add_transposed(chunk, product, output); });
}

void CenteredRows::transposed_times(std::span<const float> right, DeviceMatrix output) {
  for_each_chunk([&](const Chunk& chunk) {
    tall_.upload(right.subspan(chunk.first * output.cols, chunk.rows * output.cols));
    add_transposed(chunk, {tall_.data(), chunk.rows, output.cols}, output);
  });
}

}  // namespace gnntrain
