// The items that a forecast ranks for a node: those of its own latest rows, and the lately most popular.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "dataset/dataset.h"
#include "sample/id_map.h"

namespace gnntrain {

// For each time, the items that the most nodes had in the window before it, and then any others that there
// are.
using PopularItems = std::map<Time, std::vector<NodeId>>;
PopularItems find_popular_items(const Dataset& dataset, std::span<const Time> times, Time window,
                                std::size_t count);

// Which of a ranking's events the edges show: as one between the owner and the item, or as a row with an edge
// to each. So a graph that has lost some edges tells which events have gone with them.
class ShownEvents {
 public:
  explicit ShownEvents(const Dataset& dataset)
      : events_(dataset.timed.events), were_shown_(shown_in(dataset.graph)) {}

  // As Events::items, with a gap for each that has gone.
  SharedArray<NodeId> items_left_in(const Graph& graph) const;

 private:
  std::vector<bool> shown_in(const Graph& graph) const;

  Events events_;
  std::vector<bool> were_shown_;
};

// Reuses its memory, so give each thread its own. The data set must outlive it.
class Candidates {
 public:
  // Only so many of a node's latest rows are read.
  static constexpr std::size_t kMostRows = 2048;

  // The figures of a node and an item. The first two only say why the item is a candidate.
  static constexpr std::size_t kFigures = 12;
  static constexpr std::size_t kFiguresWithoutHistory = 2;

  Candidates(const Dataset& dataset, Time window);

  // The node's own come first. The result lasts until the next call.
  std::span<const NodeId> list(NodeId owner, Time time, std::span<const NodeId> popular);

  // At how many times the node has had this one of those.
  float occasions_of(std::size_t candidate) const { return static_cast<float>(pairs_[candidate].occasions); }
  // Writes the first of the figures for this one of those.
  void describe(std::size_t candidate, std::span<float> figures) const;

 private:
  // Occasions are counted back from the latest, which is 0.
  struct Pair {
    double occasions = 0;
    double in_window = 0;
    double in_three = 0;  // Windows.
    double weight = 0;    // Of its occasions, each 0.8 of the one after it.
    double first_age = 0;
    double last_age = 0;
    std::size_t earliest = 0;
    std::size_t latest = 0;
    float popularity = 0;
  };

  Pair& pair_of(NodeId item);

  const TimedData& timed_;
  double window_;
  IdMap items_;
  std::vector<Pair> pairs_;
  double occasions_ = 0;  // Of the node.
};

}  // namespace gnntrain
