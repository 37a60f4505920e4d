// Rows of features that live on the device, looked up or drawn.
#include "kernels/draws.cuh"
#include "kernels/kernels.h"
#include "kernels/quad.cuh"

namespace gnntrain::cuda {
namespace {

template <bool Aligned, class Element>
__global__ void __launch_bounds__(kBlockThreads)
    gather_rows_kernel(const GatherRows op, const Element* __restrict__ table) {
  const std::size_t row = warp_item();
  if (row >= op.output.rows) return;
  const Columns columns(op.output.cols, blockIdx.y);
  const std::size_t place = op.places.address()[row];
  const bool is_extra = place >= op.table.rows;
  const Element* from = is_extra ? reinterpret_cast<const Element*>(op.extra.address()) : table;
  store<Aligned>(load<Aligned>(from, is_extra ? place - op.table.rows : place, columns), op.output, row,
                 columns);
}

// A warp draws a node's neighbours once, a lane to each, and then goes through the strips.
template <bool Aligned, class Element>
__global__ void GNNTRAIN_GATHER_BOUNDS(Aligned)
    draw_and_reduce_kernel(const DrawAndReduce op, const Element* __restrict__ table) {
  const std::uint32_t row = uniform(low_word(warp_item()));
  if (row >= op.output.rows) return;
  const NeighborDraw& draw = op.draw;
  const std::uint32_t node = op.nodes.address()[row];
  const std::uint32_t degree = draw.degree_of(node);
  const std::uint32_t count = draw.kept(degree);
  const std::uint32_t position = draw_position(draw, node, degree);
  const std::uint32_t source = lane() < count ? draw.source_of(node, position) : 0;
  const float weight = lane() < count ? draw.weight(node, degree, source) : 0;
  const float loop = draw.loop_weight(node);

  GNNTRAIN_NO_UNROLL
  for (unsigned strip = 0; strip < divide_up(op.output.cols, kStripColumns); ++strip) {
    const Columns columns(op.output.cols, strip);
    Quad sum;
    add_lanes_rows<Aligned>(sum, table, columns, source, weight, count);
    // Loaded earlier, it would hold the registers that a fourth neighbour in flight needs.
    const Quad own = op.own_rows || draw.adds_loop() ? load<Aligned>(table, node, columns) : Quad{};
    if (draw.adds_loop()) add_scaled(sum, loop, own);
    store<Aligned>(sum, op.output, std::size_t{row} * op.spacing, columns);
    if (op.own_rows)
      store<Aligned>(own, MixedMatrix(op.own_rows, 0, 0, op.output.is_bf16), std::size_t{row} * op.spacing,
                     columns);
  }
}

}  // namespace

void run(const GatherRows& op, Queue& queue) {
  const Traffic traffic = {"gather rows", op.output.rows * (words(1) + op.table.row_bytes()),
                           bytes_of(op.output)};
  const bool aligned = is_aligned(op.table.width, op.table.data, op.extra, op.output.data);
  with_table(op.table, aligned,
             [&]<class Element, bool Aligned>(std::bool_constant<Aligned>, const Element* rows) {
               launch(queue, traffic, gather_rows_kernel<Aligned, Element>,
                      a_warp_each_strip(op.output.rows, op.output.cols), op, rows);
             });
}

void run(const DrawAndReduce& op, Queue& queue) {
  require(op.draw.fanout <= NeighborDraw::kMostFanout, "the fan-out is too large to draw on the device");
  // As if every node had the whole fan-out: its id and bounds, its neighbours' ids and rows, and its own row.
  const std::size_t node_bytes = words(1) + 2 * sizeof(std::uint64_t) +
                                 op.draw.fanout * (words(1) + op.table.row_bytes()) +
                                 (op.own_rows || op.draw.adds_loop() ? op.table.row_bytes() : 0);
  const Traffic traffic = {"draw and reduce", op.output.rows * node_bytes,
                           bytes_of(op.output) * (op.own_rows ? 2 : 1)};
  const bool aligned = is_aligned(op.table.width, op.table.data, op.own_rows, op.output.data);
  with_table(op.table, aligned,
             [&]<class Element, bool Aligned>(std::bool_constant<Aligned>, const Element* rows) {
               launch(queue, traffic, draw_and_reduce_kernel<Aligned, Element>, a_warp_each(op.output.rows),
                      op, rows);
             });
}

}  // namespace gnntrain::cuda
