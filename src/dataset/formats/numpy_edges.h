#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <span>

#include "base/error.h"
#include "graph/edge_source.h"
#include "io/npy.h"

namespace gnntrain {

// The edges in an integer array of shape [2, E], sources first, or [E, 2].
// Every fault is a DataError.
class NumpyEdges final : public EdgeSource {
 public:
  // How to read the shape [2, 2], which fits both.
  enum class Square { sources_first, edge_per_row };

  NumpyEdges(NpyArray array, std::size_t nodes, bool undirected, Square square = Square::sources_first);

  std::size_t size() const override { return array_.size() / 2; }
  bool undirected() const override { return undirected_; }
  void read(std::size_t first, std::span<NodeId> sources, std::span<NodeId> targets) const override;

 private:
  // Returns false if an id is out of range.
  bool read_block(std::size_t first, std::span<NodeId> sources, std::span<NodeId> targets) const;
  DataError describe_bad_edges() const;

  NpyArray array_;
  std::size_t nodes_;
  bool undirected_;
  bool paired_ = false;  // The two ends of an edge are stored side by side.
  mutable std::mutex fault_mutex_;
  mutable std::optional<DataError> fault_;  // Describing it reads the whole file, so that is done once.
};

}  // namespace gnntrain
