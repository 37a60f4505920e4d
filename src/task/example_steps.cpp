#include "task/example_steps.h"

#include "sample/pack.h"
#include "task/held_labels.h"
#include "task/label_scores.h"

namespace gnntrain {

void ExampleBatchMaker::take_examples(std::uint64_t step) {
  if (!steps_.schedule) {
    examples_.assign(steps_.of(step).begin(), steps_.of(step).end());
    return set_examples(examples_.size(), 0);
  }
  steps_.schedule->examples_of(step, examples_);
  const Share own = take_share(examples_.size(), task_.ranks());
  for (std::size_t at = 0; at < own.count; ++at) examples_[at] = steps_.listed[examples_[own.first + at]];
  examples_.resize(own.count);
}

void ExampleBatchMaker::add_role(const SparseSlices& picks, std::size_t type, Batch& batch) const {
  batch.roles.push_back({picks, steps_.schedule
                                    ? add_transposed(batch.buffer, picks, batch.types[type].counts[0])
                                    : SparseSlices()});
}

void ExampleBatchMaker::add_rows(const FeatureStore& features, Batch& batch) {
  batch.own.counts = {examples_.size()};
  batch.own.nodes = batch.buffer.add_copy(examples_.data(), examples_.size());
  features.gather({sampler().sampling().plan[0]}, examples_, false, batch.own, batch.buffer);
  if (steps_.have_labels) add_labels(dataset(), examples_, batch);
}

Scores score_steps(const Task& task, Predictor& predictor, Answers answers, const ExampleSteps& steps,
                   const NewBatchMaker& new_maker) {
  LabelTally tally(predictor.backend(), task, steps.listed.size());
  predictor.score_batches(ModelOutput::scores, steps.count(), new_maker,
                          [&](std::uint64_t, const Batch& batch, ConstMatrix outputs) {
                            tally.add(outputs, batch.buffer.device(batch.labels),
                                      batch.buffer.device(batch.targets));
                          });
  return tally.finish(std::move(answers));
}

std::vector<float> outputs_of_one(Predictor& predictor, const NewBatchMaker& new_maker) {
  std::vector<float> outputs;
  predictor.score_batches(ModelOutput::scores, 1, new_maker,
                          [&](std::uint64_t, const Batch&, ConstMatrix row) {
                            outputs = predictor.backend().download_all(row.data, row.size());
                          });
  return outputs;
}

void write_steps(const Task& task, Predictor& predictor, const PredictionOptions& options,
                 const ExampleSteps& steps, const NewBatchMaker& new_maker,
                 FunctionRef<std::string(NodeId)> id_of) {
  PredictionFile file(options, task, steps.listed.size());
  predictor.score_batches(options.embeddings ? ModelOutput::embeddings : ModelOutput::scores, steps.count(),
                          new_maker, [&](std::uint64_t step, const Batch&, ConstMatrix outputs) {
                            std::vector<std::string> ids;
                            for (const NodeId example : steps.of(step)) ids.push_back(id_of(example));
                            file.add(std::move(ids), predictor.backend(), outputs);
                          });
  file.commit();
}

void leave_out_seen(SplitIds& split, const char* noun, FunctionRef<bool(NodeId)> was_seen) {
  const std::size_t held_out = split.val.size() + split.test.size();
  warn_of_left_out(std::erase_if(split.val, was_seen) + std::erase_if(split.test, was_seen), held_out, noun);
}

}  // namespace gnntrain
