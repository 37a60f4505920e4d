#pragma once

#include <cstddef>
#include <span>

#include "graph/graph.h"

namespace gnntrain {

// One relation's edges, read a chunk at a time, so that a list in a file is never held whole.
class EdgeSource {
 public:
  virtual ~EdgeSource() = default;

  virtual std::size_t size() const = 0;

  // Whether each edge stands for both directions. Both ends must then be of one node type.
  virtual bool undirected() const = 0;
  // Whether an edge that is repeated counts once, as it always does where they are undirected.
  virtual bool merges_repeats() const { return undirected(); }

  // Fills the two spans, which are equally long, with the edges from `first` on. Throws an Error if an
  // id is not that of a node. It is called from several threads at once, in no fixed order, and several times
  // for each edge, so the error should describe the list's first fault, whichever call meets one.
  virtual void read(std::size_t first, std::span<NodeId> sources, std::span<NodeId> targets) const = 0;
};

}  // namespace gnntrain
