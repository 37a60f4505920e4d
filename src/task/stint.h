// A run may be resumed on another number of ranks. That matters only where the ranks decide the order.
#pragma once

#include <cstdint>
#include <span>

namespace gnntrain {

class Schedule;
struct TrainingBatches;

// The steps that one number of ranks took, which last until the next stint's first.
struct Stint {
  std::uint64_t first_step = 0;
  std::uint64_t ranks = 1;
};

// A Task is this too if the examples of a step depend on the number of ranks.
class OrderedByRanks {
 public:
  // As Task::training_batches, but without the examples of this epoch that earlier stints have used. The last
  // of `stints` is the present one.
  virtual TrainingBatches batches_after(std::span<const Stint> stints, const Schedule& schedule,
                                        std::uint64_t first, std::uint64_t end) const = 0;

 protected:
  ~OrderedByRanks() = default;
};

}  // namespace gnntrain
