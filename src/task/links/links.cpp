#include "task/links/links.h"

#include <tbb/parallel_sort.h>

#include <numeric>

#include "graph/in_edges.h"

namespace gnntrain {
namespace {

// The links turned round, so that a row of in-edges lists a source's targets.
class ReversedLinks final : public EdgeSource {
 public:
  ReversedLinks(std::span<const LinkList* const> lists, bool undirected)
      : lists_(lists), undirected_(undirected) {
    for (const LinkList* list : lists) size_ += list->size();
  }

  std::size_t size() const override { return size_; }
  bool undirected() const override { return undirected_; }

  void read(std::size_t first, std::span<NodeId> sources, std::span<NodeId> targets) const override {
    auto list = lists_.begin();
    for (std::size_t at = 0; at < sources.size(); ++at, ++first) {
      while (first >= (*list)->size()) first -= (*list++)->size();
      sources[at] = (*list)->pairs[first].target;
      targets[at] = (*list)->pairs[first].source;
    }
  }

 private:
  std::span<const LinkList* const> lists_;
  bool undirected_;
  std::size_t size_ = 0;
};

}  // namespace

LinkList LinkList::select(std::span<const std::size_t> numbers) const {
  const std::size_t width = negatives.size() / std::max<std::size_t>(size(), 1);
  LinkList list = {.common_negatives = Array<Link>::copy_of(common_negatives)};
  for (const std::size_t number : numbers) {
    list.pairs.push_back(pairs[number]);
    if (!times.empty()) list.times.push_back(times[number]);
    std::copy_n(negatives.data() + number * width, width, std::back_inserter(list.negatives));
  }
  return list;
}

NodesById::NodesById(SharedArray<std::uint64_t> id_hashes) : hashes(std::move(id_hashes)) {
  Array<NodeId> nodes(hashes.size());
  std::iota(nodes.begin(), nodes.end(), NodeId{0});
  tbb::parallel_sort(nodes.begin(), nodes.end(), [&](NodeId one, NodeId other) {
    return std::pair(hashes[one], one) < std::pair(hashes[other], other);
  });
  order = std::move(nodes);
}

Links Links::with_training(LinkList list) const {
  Links others = {relation, sources, targets,       source_type,   target_type, undirected,
                  repeats,  split,   in_time_order, stored_metric, supervision, std::move(list)};
  others.known = others.trained = index(std::array{&std::as_const(others.train)});
  others.stored_edges = stored_edges;
  others.sources_by_id = sources_by_id;
  others.targets_by_id = targets_by_id;
  return others;
}

std::vector<Link> Links::seen_by(Split side) const {
  std::vector<Link> seen(train.pairs.begin(), train.pairs.end());
  if (side != Split::test || !graph_of_test) return seen;
  const auto held_out = seen.insert(seen.end(), val.pairs.begin(), val.pairs.end());
  std::ranges::inplace_merge(seen, held_out, {}, &Link::source);
  return seen;
}

float Links::draw_for(Link link, RandomKey stream) const {
  std::uint64_t first = sources_by_id.hashes[link.source];
  std::uint64_t second = targets_by_id.hashes[link.target];
  if (is_within_type() && first > second) std::swap(first, second);
  return unit_interval(random_words(stream, low_word(first), high_word(first), second)[0]);
}

LinkedTargets Links::index(std::span<const LinkList* const> lists) const {
  InEdges rows = sort_in_edges(ReversedLinks(lists, undirected), targets.count, sources.count);
  merge_repeats(rows);
  return {std::move(rows.offsets), std::move(rows.sources)};
}

}  // namespace gnntrain
