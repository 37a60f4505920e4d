// Runs an op list: whole, forwards and backwards, for training; or level by level for exact inference.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nn/op_list.h"

namespace gnntrain {

// Its buffers grow to a high-water mark, so a steady step allocates nothing. A batch must have been sent.
class Network {
 public:
  explicit Network(OpList list)
      : list_(std::move(list)), inputs_(*list_.backend, list_.reads_joined, list_.plan[0].may_round) {}

  const BatchPlan& plan() const { return list_.plan; }

  struct Output {
    ConstMatrix values;
    DeviceMatrix gradient;  // For the loss to fill.
  };

  // From now on, training charges each op to its number in the list, and unpacking the features to the number
  // after the last. The clock must outlive those passes.
  void time_with(OpClock& clock) { clock_ = &clock; }
  std::size_t op_count() const { return list_.ops.size(); }

  // `seed` and `step` key the dropout.
  Output forward(const Batch& batch, std::uint64_t seed, std::uint64_t step);
  // Sets the gradient of every parameter.
  void backward(const Batch& batch);
  const DeviceArray<float>& gradient_of(ValueId id) const { return list_.values[id].gradient; }

  // Exact inference goes through the levels from the last to 0, and through each one's rows in chunks.
  // `rows` has their number for each type.
  void begin_level(std::size_t level, std::span<const std::size_t> rows);
  // At level 0, returns the output for the chunk's nodes.
  ConstMatrix infer(const Batch& batch, const Chunk& chunk);

  // Those of the latest batch.
  const Inputs& inputs() const { return inputs_; }

  // The output for a whole batch: for its targets of `type`, or with the type after the graph's, that of the
  // head.
  ConstMatrix infer(const Batch& batch, std::size_t type);
  // For a list of the head alone: the vectors of all nodes of a type.
  void set_vectors(std::size_t type, DeviceArray<float> vectors) {
    list_.values[list_.outputs[type]].data = std::move(vectors);
  }

  // Gives back the memory of all values.
  void release();

 private:
  Pass pass_over(const Batch& batch);
  void run(std::size_t index, void (Op::*direction)(const Pass&), Pass& pass);

  OpList list_;
  OpClock* clock_ = nullptr;
  Inputs inputs_;
  std::vector<DeviceArray<float>> kept_bags_;
};

}  // namespace gnntrain
