// A batch's edges, made out of the resident adjacency.
//
// A hop is drawn into a padded list of spots: one for each node of the level, then a full row for each. A
// stable sort by node brings each node's spots together, its first one leading, and its edges in the order
// that the transposed block wants. One scan over the spots then gives every place.
#include <bit>

#include "kernels/draws.cuh"
#include "kernels/kernels.h"
#include "kernels/walk.cuh"

#ifdef GNNTRAIN_CUDA_STAND_IN
#include "stand_in/cub.h"
#else
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#endif

namespace gnntrain::cuda {
namespace {

__global__ void __launch_bounds__(kBlockThreads) list_edges_kernel(const ListEdges op) {
  if (thread_item() < op.shape.entries) op.write(row_holding(op.shape, thread_item()), thread_item());
}

// What a spot adds to each list.
struct alignas(16) Tally {
  std::uint32_t nodes = 0;
  std::uint32_t entries = 0;
  std::uint32_t transposed = 0;  // A node's first spot has all of its entries.
  std::uint32_t next_edges = 0;
};

struct AddTallies {
  constexpr Tally operator()(const Tally& a, const Tally& b) const {
    return {a.nodes + b.nodes, a.entries + b.entries, a.transposed + b.transposed,
            a.next_edges + b.next_edges};
  }
};

// An unused spot holds the graph's number of nodes. So does the very last, where the scan leaves the totals.
struct Spots {
  static constexpr std::size_t kBytesEach = 2 * sizeof(Tally) + words(7);

  Spots(std::size_t spot_count, Scratch& scratch) : count(low_word(spot_count)) {
    const std::size_t padded = round_up(spot_count, 64);
    tallies = reinterpret_cast<Tally*>(scratch.take<std::byte>(padded * kBytesEach));
    before = tallies + padded;
    nodes = reinterpret_cast<std::uint32_t*>(before + padded);
    numbers = nodes + padded;
    sorted_nodes = numbers + padded;
    sorted_numbers = sorted_nodes + padded;
    firsts = sorted_numbers + padded;
    ranks = firsts + padded;
    weights = reinterpret_cast<float*>(ranks + padded);
  }

  __device__ __forceinline__ void fill(std::size_t spot, std::uint32_t node, float weight) const {
    nodes[spot] = node;
    numbers[spot] = low_word(spot);
    weights[spot] = weight;
  }

  // How many sorted spots come before those of `node` from number `from` on.
  __device__ __forceinline__ std::uint32_t sorted_before(std::uint32_t node, std::uint32_t from) const {
    std::uint32_t low = 0;
    for (std::uint32_t high = count; low < high;) {
      const std::uint32_t middle = low + (high - low) / 2;
      const std::uint32_t found = sorted_nodes[middle];
      if (found < node || (found == node && sorted_numbers[middle] < from)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  std::uint32_t count;
  Tally* tallies;
  Tally* before;  // The sum of the earlier spots' tallies.
  std::uint32_t* nodes;
  std::uint32_t* numbers;
  std::uint32_t* sorted_nodes;
  std::uint32_t* sorted_numbers;
  std::uint32_t* firsts;  // The first spot with the same node.
  std::uint32_t* ranks;   // Among the entries with the same node.
  float* weights;
};

// A warp to each row, and one for the last spot.
__global__ void __launch_bounds__(kBlockThreads) draw_spots_kernel(const DrawHop op, const Spots spots) {
  const std::size_t row = warp_item();
  const std::uint32_t none = op.graph_nodes;
  if (row == op.most_rows && lane() == 0) spots.fill(spots.count - 1, none, 0);
  if (row >= op.most_rows) return;
  const NeighborDraw& draw = op.draw;
  const std::uint32_t node = row < op.sizes.address()->nodes ? op.nodes.address()[row] : none;
  const std::uint32_t degree = node == none ? 0 : draw.degree_of(node);
  const std::uint32_t position = draw_position(draw, node, degree);
  const std::size_t first = op.most_rows + row * op.most_in_row();
  if (lane() < draw.kept(degree)) {
    const std::uint32_t source = draw.source_of(node, position);
    spots.fill(first + lane(), source, draw.weight(node, degree, source));
  } else if (lane() < draw.fanout) {
    spots.fill(first + lane(), none, 0);
  }
  if (lane() != 0) return;
  spots.fill(row, node, 0);
  if (draw.adds_loop()) spots.fill(first + draw.fanout, node, node == none ? 0 : draw.loop_weight(node));
}

// A thread to each sorted spot.
__global__ void __launch_bounds__(kBlockThreads) tally_spots_kernel(const DrawHop op, const Spots spots) {
  if (thread_item() >= spots.count) return;
  const std::uint32_t at = low_word(thread_item());
  const std::uint32_t node = spots.sorted_nodes[at];
  const std::uint32_t spot = spots.sorted_numbers[at];
  if (node == op.graph_nodes) {
    spots.tallies[spot] = {};
    return;
  }
  const bool is_first = at == 0 || spots.sorted_nodes[at - 1] != node;
  const bool is_entry = spot >= op.most_rows;
  const bool is_listed = is_first || !is_entry;
  // Most nodes have one spot, and need no search.
  const bool is_last = spots.sorted_nodes[at + 1] != node;
  const std::uint32_t entries = is_first && is_entry ? at : spots.sorted_before(node, low_word(op.most_rows));
  const std::uint32_t end = !is_first ? entries : is_last ? at + 1 : spots.sorted_before(node + 1, 0);
  spots.firsts[spot] = is_first ? spot : spots.sorted_numbers[spots.sorted_before(node, 0)];
  spots.ranks[spot] = at - entries;
  spots.tallies[spot] = {is_listed ? 1U : 0U, is_entry ? 1U : 0U, end - entries,
                         is_listed ? op.next_edges_of(node) : 0};
}

// A thread to each spot.
__global__ void __launch_bounds__(kBlockThreads) place_spots_kernel(const DrawHop op, const Spots spots) {
  if (thread_item() >= spots.count) return;
  const std::uint32_t spot = low_word(thread_item());
  const Tally own = spots.tallies[spot];
  const Tally before = spots.before[spot];
  const bool is_last = spot + 1 == spots.count;
  if (is_last) op.sizes.address()[1] = {before.nodes, before.entries, before.next_edges};
  if (is_last || own.nodes != 0) op.transposed.offsets.address()[before.nodes] = before.transposed;
  if (spot < op.most_rows) return;

  const std::uint32_t past_nodes = spot - low_word(op.most_rows);
  const std::uint32_t row = past_nodes / low_word(op.most_in_row());
  if (past_nodes == row * op.most_in_row()) op.edges.offsets.address()[row] = before.entries;
  if (own.nodes != 0) op.nodes.address()[before.nodes] = spots.nodes[spot];
  if (own.entries == 0) return;
  const Tally before_first = spots.before[spots.firsts[spot]];
  const std::uint32_t to = before_first.transposed + spots.ranks[spot];
  op.edges.columns.address()[before.entries] = before_first.nodes;
  op.edges.weights.address()[before.entries] = op.transposed.weights.address()[to] = spots.weights[spot];
  op.transposed.columns.address()[to] = row;
  op.order.address()[to] = before.entries;
}

// Calls one of CUB's algorithms twice: for the size of its workspace, and then to start it. It counts as one
// launch, as a product of cuBLAS does.
template <class Algorithm>
void start_cub(Queue& queue, const Traffic& traffic, const Algorithm& algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), traffic.kernel);
  std::byte* workspace = queue.row_totals.take<std::byte>(bytes);
  queue.issue(traffic, [&] { check(algorithm(workspace, bytes), traffic.kernel); });
}

}  // namespace

void run(const ListEdges& op, Queue& queue) {
  const std::size_t entries = op.shape.entries;
  const std::size_t read = op.shape.rows * words(6) + words(entries) + words_at(op.places, entries);
  launch(queue, {"list edges", read, words(2 * entries)}, list_edges_kernel, a_thread_each(entries), op);
}

void run(const DrawHop& op, Queue& queue) {
  const std::size_t count = op.most_rows + op.most_entries() + 1;
  require(op.draw.fanout <= NeighborDraw::kMostFanout && count <= DrawHop::kMostSpots,
          "a hop is too large to draw on the device");
  const Spots spots(count, queue.partial_sums);
  const std::size_t tallies = count * sizeof(Tally);
  const auto bits = static_cast<int>(std::bit_width(op.graph_nodes));
  const std::size_t sorted = words(2 * count) * divide_up(std::bit_width(op.graph_nodes), 8);

  launch(queue, {"draw spots", words(count), words(3 * count)}, draw_spots_kernel,
         a_warp_each(op.most_rows + 1), op, spots);
  start_cub(queue, {"sort spots", sorted, sorted}, [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, spots.nodes, spots.sorted_nodes, spots.numbers,
                                           spots.sorted_numbers, spots.count, 0, bits, queue.stream.unheld());
  });
  launch(queue, {"tally spots", words(2 * count), words(2 * count) + tallies}, tally_spots_kernel,
         a_thread_each(count), op, spots);
  start_cub(queue, {"add tallies", tallies, tallies}, [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveScan(workspace, bytes, spots.tallies, spots.before, AddTallies(),
                                          Tally(), spots.count, queue.stream.unheld());
  });
  launch(queue, {"place spots", 3 * tallies + words(4 * count), words(7 * count)}, place_spots_kernel,
         a_thread_each(count), op, spots);
}

}  // namespace gnntrain::cuda
