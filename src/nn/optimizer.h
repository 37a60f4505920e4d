#pragma once

#include <optional>

#include "dist/gradient_sum.h"
#include "nn/parameters.h"
#include "nn/rate_schedule.h"
#include "sample/batch_buffer.h"
#include "sample/id_map.h"

namespace gnntrain {

class Optimizer {
 public:
  // `settings` gives the type and the rates, with the schedule's peak as the learning rate. The parameters
  // must be initialised, and must outlive it.
  Optimizer(Backend& backend, Parameters& parameters, const OptimizerStep& settings,
            const RateSchedule& schedule = {}, std::optional<double> clip_norm = {},
            const Ranks& ranks = kOneRank);

  // Collective. Sums the gradients over the ranks in one exchange, clips them, and updates the weights. Of a
  // table that is learned by row, it does all that for only the rows that some rank has touched.
  void step();
  // Before any step or `restore`. The wide part then has FTRL, at a constant rate.
  void use_ftrl_for_wide(double learning_rate, double l1);

  const GradientSum& gradient_sum() const { return sum_; }

  // `step` counts from 1.
  double rate_at(std::uint64_t step) const { return schedule_.rate_at(step, peak_rate_); }

  // The second are empty for SGD.
  const DeviceArray<float>& first_moments() const { return first_moments_; }
  const DeviceArray<float>& second_moments() const { return second_moments_; }
  // As they were after `steps` steps.
  void restore(std::uint64_t steps, const StreamedTensors& first, const StreamedTensors& second);

 private:
  // A stretch of the weights, or some rows of a table, and where its gradient lies once all are side by side.
  struct Part {
    std::size_t offset = 0;
    std::size_t count = 0;
    std::size_t packed = 0;
    const RowGradient* table = nullptr;
    Slice<std::uint32_t> rows;    // With several ranks: all that are touched,
    Slice<std::uint32_t> places;  // and where this rank's are among them.
  };

  void sum_and_clip(DevicePtr<float> gradients, std::size_t count);
  std::size_t list_parts();
  void pack(const Part& part);
  void update(const Part& part);

  Backend* backend_;
  Parameters* parameters_;
  GradientSum sum_;
  DeviceArray<float> first_moments_;
  DeviceArray<float> second_moments_;
  OptimizerStep next_;
  std::optional<OptimizerStep> wide_;
  RateSchedule schedule_;
  double peak_rate_;
  std::optional<double> clip_norm_;
  std::vector<Part> parts_;
  DeviceArray<float> packed_;
  std::optional<BatchBuffer> shared_rows_;
  IdMap touched_{0, IdMap::Kind::hashed};
};

}  // namespace gnntrain
