#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dataset/dataset.h"

namespace gnntrain {

// The examples that some weights were trained on, in any run. Runs store it, so no key may ever change.
struct TrainedOn {
  // Hashes, ascending: of a node's id, of a link's two ids, or of a row's id or else its values. The names
  // of types play no part, since they often come from those of dated files.
  SharedArray<std::int64_t> keys;
  // Each list of columns that some rows' keys were made of, and for each column whether it held numbers.
  using KeyColumns = std::map<std::string, bool>;
  std::set<KeyColumns> key_columns;
  // The share of rows that are new, and yet have the values of one that was trained on.
  double chance = 0;
  // A bit for each row of a file, which is known by its first rows and so may move or grow.
  std::map<std::uint64_t, std::vector<std::int64_t>> rows;
  // The edges that the last run hid for its held-out rows, as ascending hashes.
  std::vector<std::int64_t> hidden_edges;

  bool has(std::int64_t key) const;
  // In any order, and with repeats.
  void add_keys(Array<std::int64_t> more);
  // Adds the examples of other weights. The hidden edges stay.
  void add(const TrainedOn& other);
};

// For each node of a type, the hash of its id's text.
Array<std::uint64_t> id_hashes(const Dataset& dataset, std::size_t type);

// The keys of one relation's edges. Within a node type, an edge and its reverse have the same.
class EdgeKeys {
 public:
  EdgeKeys(const Dataset& dataset, std::size_t relation, std::uint64_t seed = 0);
  std::int64_t operator()(NodeId source, NodeId target) const;
  // Another key, which its reverse does not share.
  std::int64_t one_way(NodeId source, NodeId target) const;

 private:
  std::uint64_t seed_;
  bool is_within_type_;
  SharedArray<std::uint64_t> sources_;
  SharedArray<std::uint64_t> targets_;
};

// For examples that have been taken out of validation and test.
void warn_of_left_out(std::size_t count, std::size_t held_out, const char* examples);

}  // namespace gnntrain
