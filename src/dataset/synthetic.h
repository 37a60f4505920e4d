// Synthetic graphs for node classification, from a degree-corrected stochastic block model (Karrer and
// Newman, Physical Review E 83, 2011): log-normal degrees, unequal classes, and ids that carry no locality.
// A node's features are its class's centre buried in unit Gaussian noise, so one node says little and a
// neighbourhood says a lot. A tenth of the labels is drawn again, which caps accuracy near 90%.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace gnntrain {

struct SyntheticGraph {
  std::size_t nodes = 0;
  std::size_t edges = 0;  // Both directions count, so this is even. None is a repeat or a self loop.
  std::size_t features = 0;
  std::size_t classes = 0;
  double train = 0.6;  // Shares of the nodes; the rest are for testing.
  double val = 0.2;
};

struct SyntheticPreset {
  std::string_view name;
  SyntheticGraph graph;
};

// arxiv-like and products-like have the sizes of OGB's graphs; products-tenth has a tenth of the latter's.
std::span<const SyntheticPreset> synthetic_presets();

// Writes a NumPy folder, replacing files of the same names. The bytes do not depend on the number of
// threads. edge_index.npy comes last, so an unfinished folder does not open. Bad sizes are a ConfigError.
void write_synthetic(const SyntheticGraph& graph, std::uint64_t seed, const std::filesystem::path& folder);

// Writes a made-up click log to the folders train, val and test in `folder`: `rows` rows to train on, and a
// tenth as many for each of the others, up to a million. They are Parquet, or CSV in a build without it.
//
// Each display shows a user five ads, one of which is clicked. That depends on the numbers, on the categories
// and the tags, and on whether the user has the ad's topic, which no column states.
void write_synthetic_clicks(std::uint64_t rows, std::uint64_t seed, const std::filesystem::path& folder);

}  // namespace gnntrain
