#pragma once

#include "compute/device_array.h"
#include "sample/batch.h"

namespace gnntrain {

// A batch's dense features as float32 matrices on the device: those that it carries, or else made here from
// rows that the device holds. So are the edges of a block that has a listing.
class Inputs {
 public:
  // With `joins`, the device must hold the rows, and only `joined` is set of the features.
  Inputs(Backend& backend, bool joins)
      : backend_(&backend),
        joins_(joins),

        reduced_rows_(backend),
        joined_rows_(backend),
        columns_(backend),
        weights_(backend) {}

  // The batch must have been sent.
  void unpack(const Batch& batch);

  // They last as long as the batch, or until the next call.
  DevicePtr<const float> dense(std::size_t type) const { return dense_[type].data; }
  std::size_t dense_values(std::size_t type) const { return dense_[type].values; }
  DevicePtr<const float> reduced() const { return reduced_; }
  // Each node's reduced row, followed by its own.
  DevicePtr<const float> joined() const { return joined_rows_.data(); }
  const SparseRows& listed_edges() const { return listed_; }

 private:
  struct Dense {
    DevicePtr<const float> data;
    std::size_t values = 0;
  };
  void list(const Batch& batch, const EdgeListing& listing);
  void look_up(const Batch& batch, const DeviceReduction* reduction);
  void reduce(const Batch& batch, const DeviceReduction& reduction, DevicePtr<float> own_rows);
  void join(const Batch& batch, const DeviceReduction& reduction);

  Backend* backend_;
  bool joins_;
  std::vector<DeviceArray<float>> dense_rows_;  // For each type.
  DeviceArray<float> reduced_rows_;
  DeviceArray<float> joined_rows_;
  DeviceArray<std::uint32_t> columns_;
  DeviceArray<float> weights_;
  SparseRows listed_;
  std::vector<Dense> dense_;  // For each type.
  DevicePtr<const float> reduced_;
};

}  // namespace gnntrain
