#include "nn/optimizer.h"

#include "base/error.h"

namespace gnntrain {

Optimizer::Optimizer(Backend& backend, Parameters& parameters, const OptimizerStep& settings,
                     const RateSchedule& schedule, std::optional<double> clip_norm)
    : backend_(&backend),
      first_moments_(backend),
      second_moments_(backend),
      next_(settings),
      schedule_(schedule),
      peak_rate_(settings.learning_rate) {
  next_.step = 1;
  next_.count = parameters.learned_size();
  next_.weights = parameters.values().data();
  next_.gradients = parameters.gradients().data();
  next_.first_moments = first_moments_.reset_to_zeros(parameters.values().size());
  if (next_.type != OptimizerType::sgd)
    next_.second_moments = second_moments_.reset_to_zeros(parameters.values().size());
  if (clip_norm) clip_ = {*clip_norm, next_.count, parameters.gradients().data()};
}

void Optimizer::restore(std::uint64_t steps, std::span<const float> first, std::span<const float> second) {
  require(first.size() == first_moments_.size() && second.size() == second_moments_.size(),
          "the moments are another optimizer's");
  first_moments_.write(0, first);
  second_moments_.write(0, second);
  next_.step = steps + 1;
}

void Optimizer::step() {
  if (clip_) backend_->run(*clip_);
  next_.learning_rate = rate_at(next_.step);
  backend_->run(next_);
  ++next_.step;
}

}  // namespace gnntrain
