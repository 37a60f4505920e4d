#include "task/timed/pair_batches.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gnntrain {
namespace {

class PairBatchMaker final : public TimedBatchMaker {
 public:
  PairBatchMaker(const Task& task, const TimedInputs& inputs, const TimedExamples& all,
                 const ExampleSteps& steps, const Shortlists& lists, const Sampling& sampling,
                 const FeatureGatherer& gatherer)
      : TimedBatchMaker(task, inputs, all, steps, sampling, gatherer),
        lists_(lists),
        candidates_(task.dataset(), lists.forecast->window()) {}

 private:
  void list_rows(std::uint64_t step, HeadRows& rows) override {
    figures_.clear();
    targets_.clear();
    keys_.clear();
    listed_.offsets = {0};
    for (const NodeId example : examples()) {
      const NodeId owner = all().nodes[0][example];
      const Time time = all().times[example];
      const std::span<const NodeId> items = candidates_.list(owner, time, lists_.popular.at(time));
      chosen_.resize(items.size());
      std::iota(chosen_.begin(), chosen_.end(), 0);
      if (steps().schedule) draw_pairs(example, step, items);
      for (std::size_t at = 0; at < chosen_.size(); ++at) {
        rows.times.push_back(time);
        rows.nodes[0].push_back(owner);
        rows.nodes[1].push_back(items.empty() ? kNoNode : items[chosen_[at]]);
        keys_.push_back(low_word(example * kTrainedPairs + at));
        figures_.resize(figures_.size() + lists_.figures);
        if (!items.empty()) candidates_.describe(chosen_[at], std::span(figures_).last(lists_.figures));
      }
      listed_.offsets.push_back(rows.times.size());
    }
    listed_.items = rows.nodes[1];
  }

  // Without replacement, unless there are too few.
  void draw_pairs(NodeId example, std::uint64_t step, std::span<const NodeId> items) {
    lists_.forecast->list_items(all().nodes[0][example], all().times[example], truth_);
    const auto is_true = [&](std::uint32_t at) {
      return !items.empty() && std::ranges::binary_search(truth_, items[at]);
    };
    for (std::uint32_t at = 0; lists_.boost > 1 && at < items.size(); ++at) {
      if (is_true(at)) chosen_.insert(chosen_.end(), lists_.boost - 1, at);
    }
    const RandomKey stream = random_stream(lists_.seed, Purpose::negatives, step);
    const std::uint32_t pool = low_word(chosen_.size());
    RandomWords words = {};
    for (std::uint32_t at = 0; at < kTrainedPairs; ++at) {
      if (at % words.size() == 0) words = random_words(stream, example, at);
      if (at < pool) {
        std::swap(chosen_[at], chosen_[at + below(words[at % words.size()], pool - at)]);
      } else {
        chosen_.push_back(pool == 0 ? 0 : chosen_[at % pool]);
      }
      targets_.push_back(is_true(chosen_[at]) ? 1 : 0);
    }
    chosen_.resize(kTrainedPairs);
  }

  void add_own(Batch& batch) override {
    batch.own.nodes = batch.buffer.add_copy(keys_.data(), keys_.size());
    batch.own.dense = {batch.buffer.add_copy(figures_.data(), figures_.size())};
    batch.targets = batch.buffer.add_copy(targets_.data(), targets_.size());
    if (!steps().schedule) batch.head_inputs = listed_;
  }

  const Shortlists& lists_;
  Candidates candidates_;
  std::vector<std::uint32_t> chosen_;
  std::vector<NodeId> truth_;
  std::vector<NodeId> keys_;
  std::vector<float> figures_;
  std::vector<float> targets_;
  ListedItems listed_;
};

}  // namespace

NewBatchMaker new_pair_maker(const Task& task, const TimedInputs& inputs, const TimedExamples& all,
                             const ExampleSteps& steps, const Shortlists& lists) {
  return [&task, &inputs, &all, steps, &lists](const Sampling& sampling, const FeatureGatherer& gatherer) {
    return std::make_unique<PairBatchMaker>(task, inputs, all, steps, lists, sampling, gatherer);
  };
}

}  // namespace gnntrain
