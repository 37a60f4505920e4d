// A model's weights and their gradients, each in one flat buffer on the device.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compute/device_array.h"
#include "io/safetensors.h"

namespace gnntrain {

// A matrix in the flat buffers, [in, out]. A bias is one row.
struct Weight {
  std::size_t offset = 0;
  std::size_t rows = 0;
  std::size_t cols = 0;

  bool derived = false;  // Not learned: an op works it out from other weights.

  bool running = false;  // Saved, but not learned: a statistic, which lies after all that is learned.

  Weight slice(std::size_t first, std::size_t count) const {
    return {offset + first * cols, count, cols, derived};
  }
  // With the weight that was declared below it.
  Weight with_rows_below(std::size_t more) const { return slice(0, rows + more); }
  Weight reshaped(std::size_t new_rows) const { return {offset, new_rows, rows * cols / new_rows, derived}; }
};

// The gradient of a table, of which a step has touched only some rows.
struct RowGradient {
  Weight table;
  std::span<const std::uint32_t> rows;         // None is there twice. In the host's memory,
  DevicePtr<const std::uint32_t> device_rows;  // and in the device's.
  ConstMatrix values;                          // A row for each, of which the last columns count.

  CopyBlock copy_to(DeviceMatrix output, DevicePtr<const std::uint32_t> places) const {
    return {values, output, rows.size(), table.cols, values.cols - table.cols, 0, {}, places};
  }
};

class Parameters {
 public:
  explicit Parameters(Backend& backend)
      : backend_(&backend),
        values_(backend),
        gradients_(backend),
        derived_(backend),
        derived_gradients_(backend) {}

  // Each starts uniform in [-bound, bound). A name that was declared before gives the same weight again,
  // so several op lists can share one set.
  Weight matrix(const std::string& name, std::size_t in, std::size_t out, double bound,
                std::size_t rows_below = 0);
  Weight bias(const std::string& name, std::size_t out, double bound);
  // These two take the `rows_below` that a matrix has left room for, so that an op can read both as one.
  Weight matrix_below(Weight upper, const std::string& name, std::size_t in, double bound);
  Weight bias_below(Weight upper, const std::string& name, double bound);
  // Saved as it lies, where a matrix is saved transposed. The last axis is its columns.
  Weight tensor(const std::string& name, std::vector<std::size_t> shape, double bound);
  // A row for each node, which starts normal with this deviation.
  Weight vectors(const std::string& name, std::size_t rows, std::size_t width, double deviation);
  // A column for each head, saved as [1, heads, width].
  Weight head_vectors(const std::string& name, std::size_t heads, std::size_t width, double bound);
  // A row that starts at one.
  Weight ones(const std::string& name, std::size_t width);
  // A row that an op keeps up, and that is saved with the weights.
  Weight statistic(const std::string& name, std::size_t width, float start);
  // Room for a weight that is not learned or saved, and for its gradient. Between passes more may be added.
  Weight derived(std::size_t rows, std::size_t cols);

  // From now on only the rows of `table` that a step touches have a gradient, and an optimizer leaves the
  // others alone.
  void learn_by_row(Weight table);
  // For any table. That of one that is learned by row is only noted, so it must last until the optimizer's
  // step.
  void set_gradient(const RowGradient& rows);
  // Of the tables that are learned by row, in the order of the buffers.
  std::span<const RowGradient> row_gradients() const { return by_row_; }
  // For a step without examples.
  void clear_gradients();

  // Those that are declared from now on are the wide part, which may have an optimizer of its own.
  void begin_wide_part() { wide_start_ = std::min(wide_start_, size_); }
  std::size_t wide_start() const { return std::min(wide_start_, size_); }

  // Call one of these once all are declared. `load` takes a flat buffer, and makes no room for gradients.
  void initialize(std::uint64_t seed);
  void load(std::span<const float> flat);

  // The number of values to learn. The buffers are longer, by padding that stays zero.
  std::size_t count() const;

  // The length of the leading part of the buffers that an optimizer updates.
  std::size_t learned_size() const { return size_; }

  // For a statistic that the host sets and reads.
  std::vector<float> read(Weight weight) const {
    return backend_->download_all<float>(value(weight).data, weight.rows * weight.cols);
  }
  void write(Weight weight, std::span<const float> values) { values_.write(start_of(weight), values); }
  // All statistics by name, and those of another model where the names and shapes fit.
  Tensors named_statistics() const;
  void take_statistics(const Tensors& tensors);
  // All statistics, as they lie after what is learned.
  std::vector<float> statistics() const {
    return backend_->download_all<float>(values_.data() + size_, values_.size() - size_);
  }

  DeviceArray<float>& values() { return values_; }
  const DeviceArray<float>& gradients() const { return gradients_; }
  // Ops may write only those that are derived or running.
  DeviceMatrix value(Weight weight) const {
    return {(weight.derived ? derived_ : values_).data() + start_of(weight), weight.rows, weight.cols};
  }
  DeviceMatrix gradient(Weight weight) const {
    if (gradients_.size() == 0) return {};
    return {(weight.derived ? derived_gradients_ : gradients_).data() + weight.offset, weight.rows,
            weight.cols};
  }

  // As they are saved. They are known before `initialize`.
  std::map<std::string, std::vector<std::size_t>> shapes() const;

  // Between a host copy of a flat buffer and tensors with PyG's names and shapes, [out, in].
  // `flatten` throws DataError for a tensor that is missing or of another shape or type.
  Tensors name(std::span<const float> flat) const;
  std::vector<float> flatten(const Tensors& tensors) const;
  // The same without a whole copy of the tensors. Those of `stream` read `flat`, which must outlive them.
  StreamedTensors stream(std::span<const float> flat) const;
  std::vector<float> flatten_streamed(const StreamedTensors& tensors) const;

 private:
  struct Entry {
    std::string name;
    std::vector<std::size_t> shape;
    Weight weight;
    double bound = 0;
    bool transposed = true;
    bool normal = false;  // `bound` is then the deviation.
    float center = 0;

    std::size_t saved_rows() const { return transposed ? std::max<std::size_t>(weight.rows, 1) : 1; }
  };

  // It takes room for `rows` rows, or for its own.
  Weight declare(Entry entry, std::optional<std::size_t> rows = {});
  void make_room_for_derived();
  std::size_t start_of(Weight weight) const { return weight.offset + (weight.running ? size_ : 0); }

  Backend* backend_;
  std::vector<RowGradient> by_row_;
  std::vector<Entry> entries_;
  std::size_t size_ = 0;
  std::size_t running_size_ = 0;
  std::size_t wide_start_ = SIZE_MAX;
  DeviceArray<float> values_;
  DeviceArray<float> gradients_;
  std::size_t derived_size_ = 0;
  DeviceArray<float> derived_;
  DeviceArray<float> derived_gradients_;
};

}  // namespace gnntrain
