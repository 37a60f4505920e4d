#include "dataset/formats/numpy_edges.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>

namespace gnntrain {
namespace {

constexpr std::size_t kBlockEdges = std::size_t{1} << 13;

// Copies every `Stride`th id, and returns whether all are below `nodes`. An id is out of range if its own
// top bit is set or that of `nodes - 1 - id` is, which vectorises even where 64-bit comparisons do not.
template <std::size_t Stride>
bool narrow(const std::uint64_t* ids, std::size_t nodes, std::span<NodeId> out) {
  std::uint64_t signs = 0;
  for (std::size_t index = 0; index < out.size(); ++index) {
    const std::uint64_t id = ids[index * Stride];
    signs |= id | (nodes - 1 - id);
    out[index] = static_cast<NodeId>(id);
  }
  return signs >> 63 == 0;
}

}  // namespace

NumpyEdges::NumpyEdges(NpyArray array, std::size_t nodes, bool undirected, Square square)
    : array_(std::move(array)), nodes_(nodes), undirected_(undirected) {
  if (array_.size() == 0) return;  // NumPy gives an empty list no useful type or shape.
  const NpyHeader& header = array_.header();
  if (!header.is_integer() || header.shape.size() != 2 || (header.shape[0] != 2 && header.shape[1] != 2)) {
    throw DataError({array_.name()}, "the edges are " + header.describe(),
                    "save integers, such as edges.astype(numpy.int64), of shape [2, edges] or [edges, 2]");
  }
  const bool sources_first =
      header.shape[0] == 2 && (header.shape[1] != 2 || square == Square::sources_first);
  paired_ = sources_first == header.fortran_order;
}

void NumpyEdges::read(std::size_t first, std::span<NodeId> sources, std::span<NodeId> targets) const {
  for (std::size_t done = 0; done < sources.size(); done += kBlockEdges) {
    const std::size_t count = std::min(kBlockEdges, sources.size() - done);
    if (read_block(first + done, sources.subspan(done, count), targets.subspan(done, count))) continue;
    const std::lock_guard lock(fault_mutex_);
    if (!fault_) fault_ = describe_bad_edges();
    throw DataError(*fault_);
  }
}

bool NumpyEdges::read_block(std::size_t first, std::span<NodeId> sources, std::span<NodeId> targets) const {
  std::array<std::uint64_t, 2 * kBlockEdges> ids;
  const std::size_t count = sources.size();
  if (paired_) {
    array_.read<std::uint64_t>(2 * first, {ids.data(), 2 * count});
    return narrow<2>(ids.data(), nodes_, sources) && narrow<2>(ids.data() + 1, nodes_, targets);
  }
  array_.read<std::uint64_t>(first, {ids.data(), count});
  array_.read<std::uint64_t>(size() + first, {ids.data() + count, count});
  return narrow<1>(ids.data(), nodes_, sources) && narrow<1>(ids.data() + count, nodes_, targets);
}

DataError NumpyEdges::describe_bad_edges() const {
  Array<std::uint64_t> ids(2 * kBlockEdges);
  std::size_t bad_edges = 0;
  std::string first_bad;
  for (std::size_t first = 0; first < size(); first += kBlockEdges) {
    const std::size_t count = std::min(kBlockEdges, size() - first);
    array_.read<std::uint64_t>(paired_ ? 2 * first : first, {ids.data(), count});
    array_.read<std::uint64_t>(paired_ ? 2 * first + count : size() + first, {ids.data() + count, count});
    for (std::size_t index = 0; index < count; ++index) {
      const bool bad_source = ids[paired_ ? 2 * index : index] >= nodes_;
      const bool bad_target = ids[paired_ ? 2 * index + 1 : count + index] >= nodes_;
      if (!(bad_source || bad_target) || ++bad_edges > 1) continue;
      const std::size_t edge = first + index;
      const std::size_t end = bad_source ? 0 : 1;
      first_bad = fmt::format("edge {} has the {} {}", edge, bad_source ? "source" : "target",
                              array_.element_text(paired_ ? 2 * edge + end : end * size() + edge));
    }
  }
  if (bad_edges == 0) return {{array_.name()}, "the file changed while it was being read", "run again"};
  return {{array_.name()},
          fmt::format("{}, but the nodes are 0 to {} (edges with an unknown node: {} of {})", first_bad,
                      nodes_ - 1, bad_edges, size()),
          "number the nodes from 0, in the order of their features and labels"};
}

}  // namespace gnntrain
