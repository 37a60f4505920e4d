#include "task/timed/timed_batches.h"

#include "sample/pack.h"

namespace gnntrain {

const Neighborhood& TimedBatchMaker::sample(std::uint64_t step) {
  if (steps_.schedule) {
    steps_.schedule->examples_of(step, examples_);
    const Share own = take_share(examples_.size(), task_.ranks());
    for (std::size_t at = 0; at < own.count; ++at) examples_[at] = steps_.listed[examples_[own.first + at]];
    examples_.resize(own.count);
  } else {
    examples_.assign(steps_.of(step).begin(), steps_.of(step).end());
    set_examples(examples_.size(), 0);
  }
  rows_.times.clear();
  rows_.nodes.resize(picks_.size());
  for (std::vector<NodeId>& nodes : rows_.nodes) nodes.clear();
  list_rows(step, rows_);

  sampler().begin();
  for (std::size_t role = 0; role < picks_.size(); ++role) {
    auto& [offsets, places] = picks_[role];
    offsets = {0};
    places.clear();
    for (std::size_t row = 0; row < rows_.times.size(); ++row) {
      if (const NodeId node = rows_.nodes[role][row]; node != kNoNode)
        sampler().add_targets(inputs_.roles()[role], {&places.emplace_back(node), 1}, rows_.times[row]);
      offsets.push_back(low_word(places.size()));
    }
  }
  neighborhood_ = &sampler().draw(steps_.schedule ? step : kEvaluationStep);
  return *neighborhood_;
}

void TimedBatchMaker::add_examples(Batch& batch) {
  inputs_.add_to(*neighborhood_, batch);
  batch.roles.clear();
  for (std::size_t role = 0; role < picks_.size(); ++role) {
    Picks& picks =
        batch.roles.emplace_back(Picks{add_ones(batch.buffer, picks_[role].offsets, picks_[role].places)});
    if (steps_.schedule)
      picks.backward =
          add_transposed(batch.buffer, picks.forward, batch.types[inputs_.roles()[role]].counts[0]);
  }
  batch.own.counts = {rows_.times.size()};
  add_own(batch);
}

}  // namespace gnntrain
