#include "task/training_loss.h"

#include "dist/ranks.h"

namespace gnntrain {

TrainingLoss::TrainingLoss(Backend& backend) : backend_(&backend), weights_(backend), totals_(backend) {
  clear();
}

TrainingLoss::TrainingLoss(Backend& backend, const Task& task) : TrainingLoss(backend) {
  ranks_ = &task.ranks();
  error_ = task.loss_error();
  if (const std::vector<float> weights = loss_weights(task); !weights.empty()) weights_.upload(weights);
}

void TrainingLoss::add(const Network::Output& output, const Batch& batch, std::uint64_t step) {
  // An example's scores may come in one column.
  const std::size_t rows = batch.examples;
  const ConstMatrix values = {output.values.data, rows, output.values.size() / rows};
  if (error_) {
    backend_->run(PointwiseLoss{.error = *error_,
                                .outputs = values,
                                .targets = batch.buffer.device(batch.targets),
                                .step = step,
                                .totals = totals_.data(),
                                .gradient = output.gradient.data,
                                .positive_weights = weights_.data(),
                                .other_rows = batch.other_examples});
  } else {
    backend_->run(SoftmaxLoss{.logits = values,
                              .labels = batch.buffer.device(batch.labels),
                              .step = step,
                              .totals = totals_.data(),
                              .gradient = output.gradient.data,
                              .class_weights = weights_.data(),
                              .other_rows = batch.other_examples});
  }
}

std::optional<LossTotals> TrainingLoss::recent_totals() const {
  LossTotals totals;
  const bool arrived =
      backend_->peek(totals_.data().as<const std::byte>(), std::as_writable_bytes(std::span(&totals, 1)));
  return arrived ? std::optional(totals) : std::nullopt;
}

LossTotals add_over_ranks(const LossTotals& own, const Ranks& ranks) {
  LossTotals sum;
  for (const LossTotals& each : ranks.gather(own)) {
    const bool is_earlier =
        each.first_bad_step != 0 && (sum.first_bad_step == 0 || each.first_bad_step < sum.first_bad_step);
    sum = {sum.loss + each.loss, sum.rows + each.rows, sum.correct + each.correct,
           is_earlier ? each.first_bad_step : sum.first_bad_step};
  }
  return sum;
}

void TrainingLoss::restore(const LossTotals& totals) {
  if (ranks_->is_first()) totals_.write(0, std::span(&totals, 1));
}

}  // namespace gnntrain
