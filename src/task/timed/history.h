// Exact figures of a node's earlier rows or edges, as differences of running sums. Those of one node and one
// time are one occasion.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dataset/dataset.h"
#include "encode/ages.h"
#include "io/mapped_pages.h"

namespace gnntrain {

// How the edges of a relation come, before the time that examples are held out from.
struct Rhythm {
  double rows = 1;      // Of an occasion, on average.
  double gap = 0;       // The median time between a node's occasions; 0 if no node has two.
  double lifetime = 0;  // From a node's first occasion to its last, for the median occasion.
};

// None unless some node has several timed edges before then.
std::optional<Rhythm> rhythm_of(const Dataset& dataset, std::size_t relation);

// Which of the sources' features to add up: their numbers and flags, and the commonest values of categories.
// The number after the last feature stands for the edges' weights, and those after it for the edges' own
// features. With `counts_negatives`, a number of both signs comes a second time with kBelowZero added.
std::vector<std::size_t> choose_measures(const Dataset& dataset, std::size_t relation, bool counts_negatives);

inline constexpr std::size_t kBelowZero = std::size_t{1} << 32U;

struct HistoryWindow {
  std::string name;
  Time span = 0;
};

// Any number of threads may read one at once.
class RunningSums {
 public:
  // The edges of a relation, in `count` rows that take the place of its targets.
  struct Rows {
    std::string name;
    Adjacency edges;
    std::size_t count = 0;
  };

  RunningSums(const Dataset& dataset, std::size_t relation, std::span<const std::size_t> measures);
  RunningSums(const Dataset& dataset, std::size_t relation, std::span<const std::size_t> measures,
              const Rows& rows);

  std::vector<std::string> names(std::span<const HistoryWindow> windows) const;

  // Writes a figure for each name, NaN where there is none, and returns their end. Ages count `unit`s.
  double* read(NodeId node, Time time, std::span<const HistoryWindow> windows, double unit,
               double* out) const;

  std::size_t bytes() const { return held_bytes(offsets_, times_, sums_); }

 private:
  std::string name_;
  std::vector<std::string> measures_;  // The first is the number of rows.
  Array<std::uint64_t> offsets_;       // Of each node's occasions.
  Array<Time> times_;
  Array<double> sums_;  // [occasion][measure], from the node's first occasion up to and including each.
};

}  // namespace gnntrain
