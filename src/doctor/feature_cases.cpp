#include <algorithm>
#include <numeric>

#include "base/half.h"
#include "doctor/each_op.h"
#include "doctor/operands.h"
#include "graph/builder.h"
#include "sample/edge_weighting.h"
#include "sample/id_map.h"
#include "sample/neighbor_source.h"

namespace gnntrain {
namespace {

// Values that float16 holds exactly.
struct TableOperand {
  TableOperand(Trial& trial, bool as_halves) : host(trial.numbers.floats(trial.shape.in * trial.shape.out)) {
    std::vector<Half> halves;
    for (float& value : host) value = to_float(halves.emplace_back(to_half(value)));
    device = {
        as_halves ? trial.upload(halves).as<const std::byte>() : trial.upload(host).as<const std::byte>(),
        trial.shape.in, trial.shape.out, as_halves};
  }

  void append_row(std::size_t row, Doubles& out) const {
    for (std::size_t col = 0; col < device.width; ++col) out.push_back(host[row * device.width + col]);
  }

  std::vector<float> host;
  FeatureTable device;
};

std::vector<std::uint32_t> random_places(Trial& trial, std::size_t bound) {
  std::vector<std::uint32_t> places(trial.shape.rows);
  for (std::uint32_t& place : places) place = trial.numbers.below(bound);
  return places;
}

// Degrees go from 0 to several times the fan-out.
Graph random_graph(Trial& trial, std::uint32_t fanout) {
  const std::size_t nodes = trial.shape.in;
  EdgeList edges;
  for (NodeId node = 0; node < nodes; ++node) {
    const std::uint32_t degree = node % 3 == 0 ? fanout + trial.numbers.below(3) : node % 7 * fanout / 2;
    for (std::uint32_t edge = 0; edge < degree; ++edge) {
      edges.sources.push_back(trial.numbers.below(nodes));
      edges.targets.push_back(node);
    }
  }
  return build_graph({{"node", nodes}}, {{"edge"}}, std::span(&edges, 1));
}

// A graph on the device, some of its nodes, and the edges that the producers' sampler draws for those.
struct DrawOperands {
  DrawOperands(Trial& trial, const DrawSettings& settings)
      : graph(random_graph(trial, std::min(settings.fanout, NeighborDraw::kMostFanout))),
        nodes(random_places(trial, graph.node_count())) {
    const Adjacency adjacency = graph.adjacency(0);
    const EdgeWeighting weighting(graph, settings.reduction);
    const std::span<const float> roots = weighting.inverse_roots();
    device = {trial.upload(std::vector(adjacency.offsets, adjacency.offsets + graph.node_count() + 1)),
              trial.upload(std::vector(adjacency.sources, adjacency.sources + graph.edge_count())),
              settings.reduction,
              trial.upload(std::vector(roots.begin(), roots.end())),
              settings.fanout,
              settings.replace};
    const Sampling sampling = {
        &graph, &weighting, {.fanout = {settings.fanout}, .replace = settings.replace}, BatchPlan(2)};
    const std::unique_ptr<NeighborSource> source = make_host_source(sampling);
    for (std::size_t count = 0; settings.hides && count < 2 * graph.node_count(); ++count) {
      const NodeId target = trial.numbers.below(graph.node_count());
      const std::span<const NodeId> row = adjacency.neighbors(target);
      const NodeId neighbor = row.empty() ? target : row[trial.numbers.below(row.size())];
      if (neighbor != target) source->hide(0, neighbor, target);
    }
    std::vector<HiddenEdge> hidden;
    source->list_hidden(hidden);
    device.hidden = trial.upload(hidden);
    device.hidden_count = low_word(hidden.size());
    device.stream = sampling.stream_at(0, 0, 0);
    const HopTargets targets = {nodes};
    source->draw_hop(0, 0, {&targets, 1}, {&edges, 1});
    for (NodeId node = 0; node < graph.node_count(); ++node) {
      const EdgeOffset* bounds = adjacency.bounds(node);
      const auto is_own = [&](const HiddenEdge& edge) {
        return edge.place >= bounds[0] && edge.place < bounds[1];
      };
      degrees.push_back(
          low_word(adjacency.degree(node) - static_cast<std::size_t>(std::ranges::count_if(hidden, is_own))));
    }
  }

  Graph graph;
  std::vector<NodeId> nodes;
  NeighborDraw device;
  SampledEdges edges;
  std::vector<std::uint32_t> degrees;  // Of every node, without the hidden edges.
};

DevicePtr<std::uint32_t> poisoned(Trial& trial, std::size_t count) {
  return trial.upload(std::vector<std::uint32_t>(count, UINT32_MAX));
}

// Bit for bit: a tolerance would let a large index be off by one.
template <class T, class Values>
void expect_exactly(Trial& trial, const char* what, DevicePtr<T> result, const Values& expected) {
  const std::vector<T> actual = trial.download(result, expected.size());
  trial.comparisons.push_back({what, {std::ranges::equal(actual, expected) ? 1.0 : 0.0}, {1}});
}

void expect_transposed(Trial& trial, const DrawHop& op, const SampledEdges& edges, std::size_t width) {
  std::vector<std::uint32_t> order(edges.sources.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t entry) { return edges.sources[entry]; });
  std::vector<std::uint32_t> offsets(width + 1);
  std::vector<std::uint32_t> rows;
  std::vector<float> weights;
  for (const std::uint32_t entry : order) {
    ++offsets[edges.sources[entry] + 1];
    const std::uint32_t* end = std::upper_bound(edges.offsets.begin(), edges.offsets.end(), entry);
    rows.push_back(static_cast<std::uint32_t>(end - edges.offsets.begin() - 1));
    weights.push_back(edges.weights[entry]);
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  expect_exactly(trial, "transposed offsets", op.transposed.offsets, offsets);
  expect_exactly(trial, "transposed rows", op.transposed.columns, rows);
  expect_exactly(trial, "transposed weights", op.transposed.weights, weights);
  expect_exactly(trial, "order", op.order, order);
}

}  // namespace

void gather_rows_case(Trial& trial, bool halves, bool rounds) {
  const TableOperand table(trial, halves);
  const TableOperand extra(trial, halves);
  const std::vector<std::uint32_t> places = random_places(trial, 2 * trial.shape.in);
  const MixedMatrix output = trial.rounded(trial.shape.rows, trial.shape.out, rounds).device;
  trial.backend.run(GatherRows{table.device, extra.device.data, trial.upload(places), output});
  Doubles rows;
  for (const std::uint32_t place : places) {
    (place < trial.shape.in ? table : extra).append_row(place % trial.shape.in, rows);
  }
  trial.expect("output", output, rows);
}

void reduce_rows_case(Trial& trial, bool halves) {
  const TableOperand table(trial, halves);
  const SparseOperand sparse(trial, 700);
  const DeviceMatrix output = trial.random(trial.shape.rows, trial.shape.out).device;
  trial.backend.run(ReduceRows{sparse.device, table.device, output});
  trial.expect("output", output.data, sparse.times(table.host, trial.shape.out));
}

void draw_case(Trial& trial, const DrawSettings& settings) {
  const auto [rows, node_count, cols] = trial.shape;
  const TableOperand table(trial, settings.halves);
  const auto& [graph, nodes, draw, edges, degrees] = DrawOperands(trial, settings);
  const MixedMatrix both = trial.rounded(2 * rows, cols, settings.rounds).device;
  const std::uint32_t spacing = settings.side_by_side ? 2 : 1;
  const std::size_t own_start = settings.side_by_side ? cols : rows * cols;
  trial.backend.run(DrawAndReduce{draw, trial.upload(nodes), table.device, both.slice(0, rows),
                                  both.row(own_start / cols), spacing});

  Doubles expected(rows * 2 * cols);
  for (std::size_t row = 0; row < rows; ++row) {
    double* sum = &expected[row * spacing * cols];
    std::copy_n(&table.host[nodes[row] * cols], cols, sum + own_start);
    for (std::size_t entry = edges.offsets[row]; entry < edges.offsets[row + 1]; ++entry) {
      for (std::size_t col = 0; col < cols; ++col)
        sum[col] += static_cast<double>(edges.weights[entry]) * table.host[edges.sources[entry] * cols + col];
    }
  }
  trial.expect("sums and own rows", both, expected);
}

void list_edges_case(Trial& trial, Reduction reduction) {
  auto [graph, nodes, draw, edges, degrees] = DrawOperands(trial, {reduction, NeighborDraw::kAll});
  std::vector<std::uint32_t> places(graph.node_count());
  for (std::uint32_t& place : places) place = trial.numbers.below(UINT32_MAX);
  const std::size_t entries = edges.sources.size();
  ListEdges op = {
      .draw = draw,
      .nodes = trial.upload(nodes),
      .shape = {nodes.size(), entries, trial.upload(std::vector(edges.offsets.begin(), edges.offsets.end()))},
      .columns = poisoned(trial, entries),
      .weights = poisoned(trial, entries).as<float>()};
  trial.backend.run(op);
  expect_exactly(trial, "sources", op.columns, edges.sources);
  expect_exactly(trial, "weights", op.weights, edges.weights);

  op.places = trial.upload(places);
  trial.backend.run(op);
  for (NodeId& source : edges.sources) source = places[source];
  expect_exactly(trial, "places", op.columns, edges.sources);
}

void draw_hop_case(Trial& trial, const DrawSettings& settings) {
  auto [graph, nodes, draw, edges, degrees] = DrawOperands(trial, settings);
  DrawHop op = {.draw = draw,
                .graph_nodes = low_word(graph.node_count()),
                .most_rows = nodes.size() + trial.shape.out % 3,
                .sizes = trial.upload(std::vector<LevelSize>{{low_word(nodes.size())}, {}}),
                .next_fanout = 3};
  IdMap ids(graph.node_count(), IdMap::Kind::dense);
  ids.append(nodes);
  ids.relabel(edges.sources);
  const std::size_t entries = edges.sources.size();
  nodes.resize(ids.nodes().size(), UINT32_MAX);
  op.nodes = trial.upload(nodes);
  op.edges = {poisoned(trial, op.most_rows + 1), poisoned(trial, entries),
              poisoned(trial, entries).as<float>()};
  op.transposed = {poisoned(trial, nodes.size() + 1), poisoned(trial, entries),
                   poisoned(trial, entries).as<float>()};
  op.order = poisoned(trial, entries);
  trial.backend.run(op);

  const Draw next = {.fanout = op.next_fanout, .replace = settings.replace};
  std::uint32_t next_edges = 0;
  for (const NodeId node : ids.nodes()) next_edges += next.kept(degrees[node]);
  expect_exactly(trial, "sizes", (op.sizes + 1).as<std::uint32_t>(),
                 std::vector{low_word(nodes.size()), low_word(entries), next_edges});
  expect_exactly(trial, "nodes", op.nodes, ids.nodes());
  expect_exactly(trial, "offsets", op.edges.offsets, edges.offsets);
  expect_exactly(trial, "columns", op.edges.columns, edges.sources);
  expect_exactly(trial, "weights", op.edges.weights, edges.weights);
  expect_transposed(trial, op, edges, nodes.size());
}

}  // namespace gnntrain
