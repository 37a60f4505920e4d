#pragma once

#include "compute/device_array.h"
#include "sample/batch.h"

namespace gnntrain {

// A batch's dense features as float32 matrices on the device: those that it carries, or else made here from
// rows that the device holds, as it can of a plain graph.
class Inputs {
 public:
  explicit Inputs(Backend& backend) : backend_(&backend), dense_rows_(backend), reduced_rows_(backend) {}

  // The batch must have been sent.
  void unpack(const Batch& batch);

  // They last as long as the batch, or until the next call.
  DevicePtr<const float> dense(std::size_t type) const { return dense_[type].data; }
  std::size_t dense_values(std::size_t type) const { return dense_[type].values; }
  DevicePtr<const float> reduced() const { return reduced_; }

 private:
  struct Dense {
    DevicePtr<const float> data;
    std::size_t values = 0;
  };
  void reduce(const Batch& batch, const DeviceReduction& reduction, DevicePtr<float> own_rows);

  Backend* backend_;
  DeviceArray<float> dense_rows_;
  DeviceArray<float> reduced_rows_;
  std::vector<Dense> dense_;  // For each type.
  DevicePtr<const float> reduced_;
};

}  // namespace gnntrain
