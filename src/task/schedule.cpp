#include "task/schedule.h"

#include <algorithm>
#include <numeric>

#include "base/memory.h"
#include "base/permutation.h"

namespace gnntrain {

Schedule::Schedule(std::size_t examples, std::optional<std::uint64_t> batch_size, std::uint64_t seed)
    : examples_(examples),
      steps_per_epoch_(divide_up(examples, std::min(batch_size.value_or(examples), examples))),
      seed_(seed) {}

std::size_t Schedule::largest_batch() const { return divide_up(examples_, steps_per_epoch_); }

void Schedule::examples_of(std::uint64_t step, std::vector<std::uint32_t>& out) const {
  const std::uint64_t batch = step % steps_per_epoch_;
  const std::uint32_t begin = low_word(batch * examples_ / steps_per_epoch_);
  const std::uint32_t end = low_word((batch + 1) * examples_ / steps_per_epoch_);
  const Permutation order(low_word(examples_), random_stream(seed_, Purpose::order, step / steps_per_epoch_));
  out.resize(end - begin);
  if (steps_per_epoch_ == 1)
    std::iota(out.begin(), out.end(), 0);
  else
    order.list(begin, out);
}

}  // namespace gnntrain
