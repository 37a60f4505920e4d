#include "task/row_scorer.h"

#include <optional>

#include "task/ranking.h"
#include "task/training_loss.h"

namespace gnntrain {
namespace {

template <class T>
void append(Backend& backend, DevicePtr<const T> values, std::size_t count, std::vector<T>& all) {
  all.resize(all.size() + count);
  backend.download(values.template as<const std::byte>(), std::as_writable_bytes(std::span(all).last(count)));
}

template <class T>
void append(std::span<const T> values, std::vector<T>& all) {
  all.insert(all.end(), values.begin(), values.end());
}

}  // namespace

RowScorer::RowScorer(Backend& backend, const Dataset& dataset, const TaskConfig& task)
    : backend_(&backend), answers_(dataset, {}, task), totals_(backend), predicted_(backend) {
  if (has_groups(dataset)) cutoffs_ = task.map_cutoffs();
  totals_.reset_to_zeros(1);
}

void RowScorer::add(const Batch& batch, const RowNotes& notes, ConstMatrix outputs) {
  const BatchBuffer& buffer = batch.buffer;
  if (const std::optional<PointwiseError> error = pointwise_error(answers_.problem)) {
    backend_->run(PointwiseLoss{.error = *error,
                                .outputs = outputs,
                                .targets = buffer.device(batch.targets),
                                .totals = totals_.data()});
    append<float>(buffer.host(batch.targets), answers_.targets);
  } else {
    backend_->run(SoftmaxLoss{.logits = outputs,
                              .labels = buffer.device(batch.labels),
                              .totals = totals_.data(),
                              .predictions = predicted_.reset(outputs.rows)});
    append<std::int32_t>(*backend_, predicted_.data(), outputs.rows, predictions_);
    append<std::int32_t>(notes.labels, answers_.labels);
  }
  if (answers_.problem != Problem::many_classes)
    append<float>(*backend_, outputs.data, outputs.size(), outputs_);
  if (!cutoffs_.empty()) append<std::uint64_t>(notes.groups, groups_);
}

void RowScorer::add_group_scores(std::span<const float> logits, Scores& scores) const {
  std::vector<GroupedRow> rows;
  for (const std::uint64_t group : ranks().concatenate<std::uint64_t>(groups_)) {
    const std::size_t row = rows.size();
    rows.push_back({group, ranked(answers_.labels[row], logits.subspan(2 * row, 2), answers_.positive)});
  }
  for (const std::uint64_t cutoff : cutoffs_)
    scores.metrics.push_back({{Metric::map, cutoff}, mean_average_precision(rows, cutoff)});
}

Scores RowScorer::finish() {
  const LossTotals totals = add_over_ranks(totals_.download().front());
  answers_.labels = ranks().concatenate<std::int32_t>(answers_.labels);
  answers_.targets = ranks().concatenate<float>(answers_.targets);
  predictions_ = ranks().concatenate<std::int32_t>(predictions_);
  outputs_ = ranks().concatenate<float>(outputs_);
  Scores scores = {answers_.loss(totals), answers_.score(predictions_, outputs_)};
  add_group_scores(outputs_, scores);
  return scores;
}

}  // namespace gnntrain
