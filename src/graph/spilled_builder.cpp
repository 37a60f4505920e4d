#include "graph/spilled_builder.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <type_traits>
#include <utility>

#include "graph/edge_values.h"
#include "graph/sorted_runs.h"
#include "io/mappings.h"

namespace gnntrain {
namespace {

// An edge as it is sorted, in three widths.

struct BareEdge {
  NodeId source;
  NodeId target;

  std::uint64_t key() const { return std::uint64_t{target} << 32 | source; }
};

struct WeightedEdge : BareEdge {
  float weight;
};

struct FullEdge : WeightedEdge {
  std::uint32_t unused;
  Time time;
  EdgeId id;
};

// Of the copies of an edge, the earliest comes first. Of those it is the lightest, or where only the first
// stays the heaviest.
struct CopyOrder {
  bool is_merged = false;

  bool operator()(const WeightedEdge& one, const WeightedEdge& other) const {
    return is_merged ? one.weight > other.weight : one.weight < other.weight;
  }
  bool operator()(const FullEdge& one, const FullEdge& other) const {
    if (one.time != other.time) return one.time < other.time;
    return (*this)(static_cast<const WeightedEdge&>(one), other);
  }
};

// One of the graph's arrays, unless it has none.
template <class T>
class GraphColumn {
 public:
  GraphColumn(const SpillRoom& room, bool is_wanted) {
    constexpr std::size_t kMostBufferBytes = std::size_t{2} << 20;
    const KeepInMemory keep("sorting the edges");
    if (is_wanted) values_.emplace(room.folder, std::min(divide_up(room.memory, 32), kMostBufferBytes));
  }

  void push_back(T value) {
    if (values_) values_->push_back(value);
  }

  SharedArray<T> mapped() {
    if (!values_ || values_->size() == 0) return {};
    const std::size_t bytes = values_->size() * sizeof(T);
    void* start = values_->file().map(bytes);
    return {{static_cast<const T*>(start), values_->size()}, own_mapping(start, bytes, {}, -1)};
  }

 private:
  std::optional<ScratchArray<T>> values_;
};

struct SpilledJob {
  const std::vector<NodeType>& types;
  const std::vector<Relation>& relations;
  std::span<const EdgeSource* const> ends;
  std::span<const EdgeList> values;
  const SpillRoom& room;
  EdgeValues kept = values_in(values);
};

template <class Edge>
class SpilledBuilder : SpilledJob {
 public:
  explicit SpilledBuilder(const SpilledJob& job) : SpilledJob(job) {}

  Graph run() {
    offsets_.push_back(0);
    for (std::size_t type = 0; type < types.size(); ++type) add_rows_of(type);
    return {types,           relations,    offsets_.mapped(), sources_.mapped(), weights_.mapped(),
            times_.mapped(), ids_.mapped()};
  }

 private:
  static constexpr bool kHasWeight = std::is_base_of_v<WeightedEdge, Edge>;
  static constexpr bool kIsFull = std::is_same_v<FullEdge, Edge>;
  using Tie = std::conditional_t<kHasWeight, CopyOrder, NoTie>;
  using Merger = RunMerger<Edge, Tie>;

  std::size_t copies(std::size_t relation) const { return ends[relation]->undirected() ? 2 : 1; }

  Tie tie_of(std::size_t relation) const {
    if constexpr (kHasWeight) return {ends[relation]->merges_repeats()};
    return {};
  }

  // A node's row holds each relation in turn, so all that reach its type are merged side by side.
  void add_rows_of(std::size_t type) {
    std::vector<std::size_t> reaching;
    std::size_t count = 0;
    for (std::size_t relation = 0; relation < relations.size(); ++relation) {
      if (relations[relation].target_type != type) continue;
      reaching.push_back(relation);
      count += copies(relation) * ends[relation]->size();
    }
    if (reaching.empty()) return;
    RunFile<Edge> file(room, count);
    std::vector<std::vector<SortedRun>> runs;
    std::size_t run_count = 0;
    for (const std::size_t relation : reaching) run_count += runs.emplace_back(sort(relation, file)).size();
    std::vector<Merger> mergers;
    std::vector<std::uint8_t> are_merged;
    for (std::size_t at = 0; at < reaching.size(); ++at) {
      const std::size_t memory = room.memory / std::max<std::size_t>(run_count, 1) * runs[at].size();
      mergers.push_back(file.merge(std::move(runs[at]), memory, tie_of(reaching[at])));
      are_merged.push_back(ends[reaching[at]]->merges_repeats() ? 1 : 0);
    }
    for (std::uint64_t node = 0; node < types[type].count; ++node) {
      for (std::size_t at = 0; at < mergers.size(); ++at) add_row(node, mergers[at], are_merged[at] != 0);
    }
    require(std::ranges::all_of(mergers, &Merger::empty), "an edge names a node that does not exist");
  }

  std::vector<SortedRun> sort(std::size_t relation, RunFile<Edge>& file) const {
    const auto bits_of = [&](std::size_t type) {
      return static_cast<unsigned>(std::bit_width(types[type].count));
    };
    const unsigned source_bits = bits_of(relations[relation].source_type);
    return file.sort(
        copies(relation) * ends[relation]->size(),
        [&](std::size_t first, std::span<Edge> edges) { read(relation, first / copies(relation), edges); },
        source_bits + bits_of(relations[relation].target_type),
        [source_bits](const Edge& edge) { return std::uint64_t{edge.target} << source_bits | edge.source; },
        tie_of(relation));
  }

  // An undirected edge is followed by its reverse, so that the copies of either stay in the list's order.
  void read(std::size_t relation, std::size_t first, std::span<Edge> edges) const {
    constexpr std::size_t kChunk = std::size_t{1} << 13;
    const std::size_t each = copies(relation);
    std::vector<NodeId> sources(kChunk);
    std::vector<NodeId> targets(kChunk);
    for (std::size_t done = 0; done < edges.size() / each; done += kChunk) {
      const std::size_t count = std::min(kChunk, edges.size() / each - done);
      ends[relation]->read(first + done, {sources.data(), count}, {targets.data(), count});
      for (std::size_t at = 0; at < count; ++at) {
        Edge edge = with_values(relation, first + done + at);
        edge.source = sources[at];
        edge.target = targets[at];
        edges[(done + at) * each] = edge;
        std::swap(edge.source, edge.target);
        if (each == 2) edges[(done + at) * each + 1] = edge;
      }
    }
  }

  Edge with_values([[maybe_unused]] std::size_t relation, [[maybe_unused]] std::size_t index) const {
    Edge edge{};
    if constexpr (kHasWeight) edge.weight = listed_weight(values[relation], index);
    if constexpr (kIsFull) {
      edge.time = listed_time(values[relation], index);
      edge.id = listed_id(values[relation], index);
    }
    return edge;
  }

  void add_row(std::uint64_t node, Merger& merger, bool is_merged) {
    for (std::uint64_t last = UINT64_MAX; merger.key() >> 32 == node; merger.pop()) {
      if (is_merged && std::exchange(last, merger.key()) == merger.key()) continue;
      const Edge& edge = merger.front();
      sources_.push_back(edge.source);
      if constexpr (kHasWeight) weights_.push_back(edge.weight);
      if constexpr (kIsFull) {
        times_.push_back(edge.time);
        ids_.push_back(edge.id);
      }
      ++edge_count_;
    }
    offsets_.push_back(edge_count_);
  }

  GraphColumn<EdgeOffset> offsets_{room, true};
  GraphColumn<NodeId> sources_{room, true};
  GraphColumn<float> weights_{room, kept.weights};
  GraphColumn<Time> times_{room, kept.times};
  GraphColumn<EdgeId> ids_{room, kept.ids};
  EdgeOffset edge_count_ = 0;
};

struct KeyedValue {
  std::uint64_t own_key;
  std::uint64_t value;

  std::uint64_t key() const { return own_key; }
};

// Visits, by their keys, the `count` pairs that `fill` makes as for RunFile::sort.
void visit_by_key(std::size_t count, std::uint64_t largest_key, const SpillRoom& room,
                  FunctionRef<void(std::size_t, std::span<KeyedValue>)> fill,
                  FunctionRef<void(const KeyedValue&)> visit) {
  RunFile<KeyedValue> file(room, count);
  std::vector<SortedRun> runs = file.sort(
      count, fill, static_cast<unsigned>(std::bit_width(largest_key)),
      [](const KeyedValue& pair) { return pair.key(); }, NoTie());
  for (auto merger = file.merge(std::move(runs), room.memory, NoTie()); !merger.empty(); merger.pop())
    visit(merger.front());
}

}  // namespace

Graph build_spilled_graph(const std::vector<NodeType>& types, const std::vector<Relation>& relations,
                          std::span<const EdgeSource* const> ends, std::span<const EdgeList> values,
                          const SpillRoom& room) {
  const SpilledJob job = {types, relations, ends, values, room};
  if (job.kept.times || job.kept.ids) return SpilledBuilder<FullEdge>(job).run();
  return job.kept.weights ? SpilledBuilder<WeightedEdge>(job).run() : SpilledBuilder<BareEdge>(job).run();
}

// The places are sorted by id, and the values that are found for them are sorted back.
Array<std::uint64_t> look_up_in_order(std::span<const std::uint64_t> ids,
                                      FunctionRef<std::uint64_t(std::uint64_t)> value_of,
                                      const SpillRoom& room) {
  if (ids.empty()) return {};
  ScratchArray<KeyedValue> found(room.folder, BlockPlacer::kLeastBytes / 2);
  KeyedValue last = {UINT64_MAX, 0};
  visit_by_key(
      ids.size(), std::ranges::max(ids), room,
      [&](std::size_t first, std::span<KeyedValue> pairs) {
        for (std::size_t at = 0; at < pairs.size(); ++at) pairs[at] = {ids[first + at], first + at};
      },
      [&](const KeyedValue& place) {
        if (place.key() != last.key()) last = {place.key(), value_of(place.key())};
        found.push_back({place.value, last.value});
      });
  const ScratchFile& file = found.file();
  Array<std::uint64_t> values(ids.size());
  visit_by_key(
      ids.size(), ids.size(), room,
      [&](std::size_t first, std::span<KeyedValue> pairs) {
        file.read(first * sizeof(KeyedValue), std::as_writable_bytes(pairs));
      },
      [&](const KeyedValue& pair) { values[pair.key()] = pair.value; });
  return values;
}

}  // namespace gnntrain
