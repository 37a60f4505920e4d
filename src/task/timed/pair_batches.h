// The batches of a ranking. A head's row is a node and one of its candidates.
#pragma once

#include <vector>

#include "dataset/timed/forecast.h"
#include "task/timed/candidates.h"
#include "task/timed/timed_batches.h"

namespace gnntrain {

inline constexpr std::size_t kTrainedPairs = 48;  // Of each example, in each epoch.

// What the makers of one stream of batches share.
struct Shortlists {
  const Forecast* forecast = nullptr;
  PopularItems popular;
  std::size_t figures = 0;
  std::size_t boost = 1;  // Training draws a true item this many times as often as another.
  std::uint64_t seed = 0;
};

// For the host: the candidates of each of a batch's examples.
struct ListedItems {
  std::vector<std::size_t> offsets;
  std::vector<NodeId> items;
};

// Outside training, a batch's `head_inputs` are its ListedItems. The references must outlive the makers.
NewBatchMaker new_pair_maker(const Task& task, const TimedInputs& inputs, const TimedExamples& all,
                             const ExampleSteps& steps, const Shortlists& lists);

}  // namespace gnntrain
