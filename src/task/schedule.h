#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace gnntrain {

// Which examples each step trains on. An epoch is cut into the fewest batches within the batch size, and
// their sizes differ by at most one, so no step rests on a few examples that were left over.
class Schedule {
 public:
  // Without a batch size, an epoch is one batch.
  Schedule(std::size_t examples, std::optional<std::uint64_t> batch_size, std::uint64_t seed);

  std::uint64_t steps_per_epoch() const { return steps_per_epoch_; }
  std::uint64_t seed() const { return seed_; }
  std::size_t largest_batch() const;

  // Sets `out` to the numbers of the examples of `step`, which counts from 0 across all epochs.
  void examples_of(std::uint64_t step, std::vector<std::uint32_t>& out) const;

 private:
  std::size_t examples_;
  std::uint64_t steps_per_epoch_;
  std::uint64_t seed_;
};

}  // namespace gnntrain
