// A tall matrix of features, less its column means, as a factor of products on a device.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "compute/device_array.h"
#include "graph/features.h"

namespace gnntrain {

// A matrix on a device. The back end must outlive it.
class OwnedMatrix {
 public:
  // All zeros.
  OwnedMatrix(Backend& backend, std::size_t rows, std::size_t cols);
  OwnedMatrix(Backend& backend, std::span<const float> values, std::size_t cols);

  DeviceMatrix view() const { return {values_.data(), values_.size() / cols_, cols_}; }
  std::vector<float> download() const { return values_.download(); }

 private:
  DeviceArray<float> values_;
  std::size_t cols_;
};

// output = left * right
void multiply(Backend& backend, ConstMatrix left, ConstMatrix right, DeviceMatrix output);
// output = transpose(left) * right
void multiply_transposed(Backend& backend, ConstMatrix left, ConstMatrix right, DeviceMatrix output);

struct ColumnMoments {
  std::vector<float> means;  // The dense columns first.
  double squares = 0;        // The sum over all values of the squared distance from their column's mean.
};

ColumnMoments column_moments(const NodeFeatures& features, std::size_t rows);

// X = (features - means) * scale. It goes to the device in chunks that its shape alone fixes, and stays there
// if there is room. Sparse columns stay sparse: their means enter as a bias. The back end must outlive it.
class CenteredRows {
 public:
  CenteredRows(Backend& backend, NodeFeatures features, std::size_t rows, std::span<const float> means,
               float scale = 1);

  // X * right, row after row.
  Array<float> times(ConstMatrix right);

  // These two hold only if the means are the features' own.
  // output = transpose(X) * X * right
  void gram_times(ConstMatrix right, DeviceMatrix output);
  // output = transpose(X) * right, where each column of `right` sums to zero.
  void transposed_times(std::span<const float> right, DeviceMatrix output);

 private:
  struct SparseCopy {
    explicit SparseCopy(Backend& backend) : offsets(backend), columns(backend), values(backend) {}

    SparseRows view() const {
      return {offsets.size() - 1, columns.size(), offsets.data(), columns.data(), values.data()};
    }

    DeviceArray<std::uint32_t> offsets;
    DeviceArray<std::uint32_t> columns;
    DeviceArray<float> values;
  };

  struct Chunk {
    explicit Chunk(Backend& backend) : dense(backend), sparse(backend), transposed(backend) {}

    std::size_t first = 0;
    std::size_t rows = 0;  // None until it is loaded.
    DeviceArray<float> dense;
    SparseCopy sparse;
    SparseCopy transposed;
  };

  void load_dense(Chunk& chunk);
  void load_sparse(Chunk& chunk) const;
  void for_each_chunk(FunctionRef<void(const Chunk&)> visit);
  void for_each_product(ConstMatrix right, FunctionRef<void(const Chunk&, ConstMatrix)> visit);
  void add_transposed(const Chunk& chunk, ConstMatrix right, DeviceMatrix sums);

  Backend* backend_;
  NodeFeatures features_;
  std::vector<float> dense_means_;
  DeviceArray<float> sparse_shifts_;  // -means * scale
  float scale_;
  std::vector<std::size_t> cuts_;
  std::vector<Chunk> chunks_;  // All of them, or one that is used again and again.
  Array<float> host_rows_;
  DeviceArray<float> tall_;
  DeviceArray<float> part_;
};

}  // namespace gnntrain
