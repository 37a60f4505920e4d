#include "dataset/synthetic.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <system_error>

#include "base/error.h"
#include "base/parallel.h"
#include "base/permutation.h"
#include "base/random.h"
#include "dataset/block_model.h"
#include "io/file.h"
#include "io/npy_header.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::array<SyntheticPreset, 3> kPresets = {{
    {"arxiv-like", {169'343, 2'315'598, 128, 40, 0.54, 0.18}},
    {"products-tenth", {244'903, 12'371'828, 100, 47, 0.08, 0.016}},
    {"products-like", {2'449'029, 123'718'280, 100, 47, 0.08, 0.016}},
}};

constexpr float kDegreeSpread = 1.15F;  // The deviation of the expected degrees' logarithms.
constexpr double kWithin = 0.65;
constexpr double kSignal = 1.6;  // The length of a class's centre, in deviations of the noise.
constexpr float kLabelNoise = 0.1F;

constexpr std::size_t kNodesInTask = std::size_t{1} << 14;
constexpr std::size_t kWriteValues = std::size_t{1} << 21;

// The values are part of what a seed means.
enum class Part : std::uint32_t { classes, weights, edges, centres, noise, split };

RandomKey stream_of(std::uint64_t seed, Part part) {
  return random_stream(seed, Purpose::synthetic, 0, static_cast<std::uint32_t>(part));
}

std::size_t share_of(std::size_t nodes, double share) {
  return static_cast<std::size_t>(std::llround(static_cast<double>(nodes) * share));
}

void check_range(const char* what, std::size_t value, std::size_t least, std::size_t most) {
  if (value >= least && value <= most) return;
  throw ConfigError(fmt::format("the number of {} cannot be {}", what, value),
                    fmt::format("ask for {} to {} {}", least, most, what));
}

void check_sizes(const SyntheticGraph& graph) {
  check_range("nodes", graph.nodes, 2, kMaxNodes);
  check_range("features", graph.features, 1, kMaxNodes);
  check_range("classes", graph.classes, 2, graph.nodes);
  const std::size_t most_edges = graph.nodes * (graph.nodes - 1) / 4 * 2;
  if (graph.edges > most_edges) {
    throw ConfigError(
        fmt::format("{} edges would link more than half of all pairs of {} nodes", graph.edges, graph.nodes),
        fmt::format("ask for at most {} edges, or for more nodes", most_edges));
  }
  if (graph.edges % 2 != 0) {
    throw ConfigError(fmt::format("the number of edges cannot be odd, as {} is", graph.edges),
                      fmt::format("ask for {}: each link counts once in each direction", graph.edges - 1));
  }
  const bool shares = graph.train > 0 && graph.val >= 0 && graph.train + graph.val <= 1;
  if (!shares || share_of(graph.nodes, graph.train) == 0) {
    throw ConfigError(fmt::format("{} nodes cannot be split into the shares {} for training and {} for "
                                  "validation",
                                  graph.nodes, graph.train, graph.val),
                      "give shares that add up to at most 1 and leave a node to train on");
  }
}

// Standard normal numbers, by Box and Muller's transform.
void draw_normals(RandomKey stream, std::size_t item, std::span<float> out) {
  for (std::size_t first = 0; first < out.size(); first += 4) {
    const RandomWords words = random_words(stream, low_word(item), low_word(first / 4));
    std::array<float, 4> normals{};
    for (const std::size_t pair : {0U, 2U}) {
      const float radius = std::sqrt(-2 * std::log(1 - unit_interval(words[pair])));
      const float angle = 2 * std::numbers::pi_v<float> * unit_interval(words[pair + 1]);
      normals[pair] = radius * std::cos(angle);
      normals[pair + 1] = radius * std::sin(angle);
    }
    std::copy_n(normals.begin(), std::min(normals.size(), out.size() - first), &out[first]);
  }
}

// The share of the kth class is in proportion to 1 / sqrt(k).
class ClassDraws {
 public:
  ClassDraws(std::size_t classes, RandomKey stream) : ends_(classes), stream_(stream) {
    double total = 0;
    for (std::size_t rank = 0; rank < classes; ++rank) {
      ends_[rank] = total += 1 / std::sqrt(static_cast<double>(rank + 1));
    }
  }

  // What the edges and the features show.
  std::uint32_t community(std::size_t node) const { return pick(random_words(stream_, low_word(node))[0]); }

  std::uint32_t label(std::size_t node) const {
    const RandomWords words = random_words(stream_, low_word(node));
    return pick(unit_interval(words[1]) < kLabelNoise ? words[2] : words[0]);
  }

 private:
  std::uint32_t pick(std::uint32_t word) const {
    const auto* found =
        std::upper_bound(ends_.begin(), ends_.end(), word * 0x1p-32 * ends_[ends_.size() - 1]);
    return static_cast<std::uint32_t>(found - ends_.begin());
  }

  Array<double> ends_;
  RandomKey stream_;
};

// Appends `rows` rows of `width` values. `fill(first_row, values)` is called on runs of them, in parallel.
template <class T, class Fill>
void write_rows(AtomicFile& file, std::size_t rows, std::size_t width, const Fill& fill) {
  const std::size_t block_rows = divide_up(kWriteValues, width);
  Array<T> block(std::min(block_rows, rows) * width);
  for (std::size_t first = 0; first < rows; first += block_rows) {
    const std::span<T> values(block.data(), std::min(block_rows, rows - first) * width);
    parallel_ranges(values.size() / width, divide_up(kNodesInTask, width),
                    [&](std::size_t begin, std::size_t end) {
                      fill(first + begin, values.subspan(begin * width, (end - begin) * width));
                    });
    file.write(bytes_of<T>(values));
  }
}

template <class Fill>
void write_integers(const fs::path& path, std::size_t count, const Fill& fill) {
  AtomicFile file(path);
  file.write(format_npy_header("<i8", std::array{count}));
  write_rows<std::int64_t>(file, count, 1, [&](std::size_t first, std::span<std::int64_t> values) {
    for (std::int64_t& value : values) value = fill(first++);
  });
  file.commit();
}

void write_features(const fs::path& path, const SyntheticGraph& graph, std::uint64_t seed,
                    std::span<const std::uint32_t> communities) {
  const std::size_t width = graph.features;
  Array<float> centres(graph.classes * width);
  for (std::size_t community = 0; community < graph.classes; ++community) {
    const std::span centre(&centres[community * width], width);
    draw_normals(stream_of(seed, Part::centres), community, centre);
    const double length = std::sqrt(std::inner_product(centre.begin(), centre.end(), centre.begin(), 0.0));
    for (float& value : centre) value = length == 0 ? 0 : static_cast<float>(value * kSignal / length);
  }
  const RandomKey noise = stream_of(seed, Part::noise);
  AtomicFile file(path);
  file.write(format_npy_header("<f4", std::array{graph.nodes, width}));
  write_rows<float>(file, graph.nodes, width, [&](std::size_t node, std::span<float> values) {
    for (; !values.empty(); values = values.subspan(width), ++node) {
      draw_normals(noise, node, values.first(width));
      const float* centre = &centres[communities[node] * width];
      for (std::size_t column = 0; column < width; ++column) values[column] += centre[column];
    }
  });
  file.commit();
}

void write_split(const fs::path& folder, const SyntheticGraph& graph, RandomKey stream) {
  const Permutation order(static_cast<std::uint32_t>(graph.nodes), stream);
  const std::size_t train_end = share_of(graph.nodes, graph.train);
  const std::size_t val_end = share_of(graph.nodes, graph.train + graph.val);
  std::array<Array<NodeId>, 3> sides;
  for (NodeId node = 0; node < graph.nodes; ++node) {
    const std::size_t rank = order[node];
    sides[(rank < train_end ? 0U : 1U) + (rank < val_end ? 0U : 1U)].push_back(node);
  }
  constexpr std::array kNames = {"train_idx.npy", "val_idx.npy", "test_idx.npy"};
  for (std::size_t side = 0; side < sides.size(); ++side) {
    write_integers(folder / kNames[side], sides[side].size(),
                   [&](std::size_t index) { return sides[side][index]; });
  }
}

// Ordered by the first row and then the second, so that a reader needs no sort.
void write_edges(const fs::path& path, const InEdges& rows) {
  const std::size_t count = rows.sources.size();
  AtomicFile file(path);
  file.write(format_npy_header("<i8", std::array<std::size_t, 2>{2, count}));
  write_rows<std::int64_t>(file, count, 1, [&](std::size_t edge, std::span<std::int64_t> ids) {
    const EdgeOffset* row_end = std::upper_bound(rows.offsets.begin(), rows.offsets.end(), edge);
    for (std::int64_t& id : ids) {
      while (*row_end == edge) ++row_end;
      id = row_end - rows.offsets.begin() - 1;
      ++edge;
    }
  });
  write_rows<std::int64_t>(file, count, 1, [&](std::size_t edge, std::span<std::int64_t> ids) {
    std::copy_n(&rows.sources[edge], ids.size(), ids.begin());
  });
  file.commit();
}

}  // namespace

std::span<const SyntheticPreset> synthetic_presets() { return kPresets; }

void write_synthetic(const SyntheticGraph& graph, std::uint64_t seed, const fs::path& folder) {
  check_sizes(graph);
  make_folder(folder);
  const ClassDraws classes(graph.classes, stream_of(seed, Part::classes));
  Array<std::uint32_t> communities(graph.nodes);
  Array<float> weights(graph.nodes);
  parallel_ranges(graph.nodes, kNodesInTask, [&](std::size_t begin, std::size_t end) {
    const RandomKey stream = stream_of(seed, Part::weights);
    for (std::size_t node = begin; node < end; ++node) {
      communities[node] = classes.community(node);
      draw_normals(stream, node, {&weights[node], 1});
      weights[node] = std::exp(kDegreeSpread * weights[node]);
    }
  });
  const InEdges rows = draw_edges({communities, weights, graph.classes, kWithin}, graph.edges / 2,
                                  stream_of(seed, Part::edges));

  const fs::path edge_file = folder / "edge_index.npy";
  std::error_code ignored;  // Whatever stops this also stops the writing, which reports it.
  fs::remove(edge_file, ignored);
  write_features(folder / "x.npy", graph, seed, communities);
  write_integers(folder / "y.npy", graph.nodes, [&](std::size_t node) { return classes.label(node); });
  write_split(folder, graph, stream_of(seed, Part::split));
  write_edges(edge_file, rows);
}

}  // namespace gnntrain
