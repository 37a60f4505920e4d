#pragma once

#include <vector>

#include "compute/device_array.h"
#include "sample/batch.h"

namespace gnntrain {

// A batch's dense features as matrices on the device: those that it carries, or else made here from
// rows that the device holds. So are the edges of a block that has a listing.
class Inputs {
 public:
  struct Rows {
    DevicePtr<const std::byte> data;
    std::size_t values = 0;
    bool is_bf16 = false;

    ConstMixed as_matrix(std::size_t width) const { return {data, values / width, width, is_bf16}; }
  };

  // With `joins`, the device must hold the rows of a plain graph, and only `joined` is set of the features.
  // `may_round` is as in LevelNeeds.
  Inputs(Backend& backend, bool joins, bool may_round)
      : backend_(&backend), joins_(joins), may_round_(may_round), columns_(backend), weights_(backend) {}

  // The batch must have been sent.
  void unpack(const Batch& batch);

  // They last as long as the batch, or until the next call.
  const Rows& dense(std::size_t type) const { return dense_[type]; }
  const Rows& reduced(std::size_t relation) const { return reduced_[relation]; }
  // Each node's reduced row, followed by its own.
  const Rows& joined() const { return joined_; }
  const SparseRows& listed_edges() const { return listed_; }

 private:
  // Makes `rows` a new matrix, and returns it.
  MixedMatrix take_room(Rows& rows, std::size_t count, std::size_t width, bool may_round);
  void list(const Batch& batch, const EdgeListing& listing);
  void look_up(const Batch& batch, bool may_round);
  void reduce(const Batch& batch, const Block& block, MixedMatrix output, DevicePtr<std::byte> own_rows,
              std::uint32_t spacing = 1);
  void join(const Batch& batch);

  Backend* backend_;
  bool joins_;
  bool may_round_;
  std::vector<DeviceArray<std::byte>> rooms_;
  std::size_t rooms_taken_ = 0;
  DeviceArray<std::uint32_t> columns_;
  DeviceArray<float> weights_;
  SparseRows listed_;
  std::vector<Rows> dense_;    // For each type, and then the examples' own.
  std::vector<Rows> reduced_;  // For each relation.
  Rows joined_;
};

}  // namespace gnntrain
