#include "task/timed/timed_batches.h"

#include "sample/pack.h"

namespace gnntrain {

const Neighborhood& TimedBatchMaker::sample(std::uint64_t step) {
  take_examples(step);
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
  neighborhood_ = &draw(step);
  return *neighborhood_;
}

void TimedBatchMaker::add_examples(Batch& batch) {
  inputs_.add_to(*neighborhood_, rows_, batch);
  batch.roles.clear();
  for (std::size_t role = 0; role < picks_.size(); ++role)
    add_role(add_ones(batch.buffer, picks_[role].offsets, picks_[role].places), inputs_.roles()[role], batch);
  batch.own.counts = {rows_.times.size()};
  add_own(batch);
}

}  // namespace gnntrain
