#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compute/row_ops.h"
#include "config/origin.h"
#include "nn/layers/table.h"
#include "sample/edge_weighting.h"

namespace gnntrain {

namespace config {
class Section;
}

enum class LinkScore { dot, distmult, mlp };

struct ModelConfig {
  ModelType type = ModelType::sage;
  std::uint64_t layers = 2;
  std::uint64_t hidden = 128;
  std::uint64_t heads = 4;
  std::uint64_t output_heads = 1;
  std::optional<std::uint64_t> bases;
  Reduction aggregator = Reduction::mean;
  bool scale_sums = true;
  bool self_loops = true;
  Activation activation = Activation::relu;
  Norm norm = Norm::none;
  bool residual = false;
  double dropout = 0.5;
  double input_dropout = 0;
  double attention_dropout = 0;
  LinkScore score = LinkScore::dot;
  std::optional<bool> overlap;  // Chosen once the data are known.
  config::Origin origin;
  // For wide_deep.
  std::vector<std::uint64_t> deep = {256, 128};
  std::uint64_t embedding = 16;
  ModelType encoder = ModelType::sage;
  bool has_graph = true;  // No key: it follows from the data.

  // For examples with times.
  bool time_encoding = false;
  std::optional<std::vector<std::string>> history;  // Spans, or `auto` alone.

  Reduction pool = Reduction::mean;  // For whole graphs.

  bool has_pygs_gin_mlp = false;  // The key is gin_mlp.

  void describe(config::Section& section);

  // Of the layers over the graph.
  ModelType layer() const {
    return !has_graph ? ModelType::mlp : type == ModelType::wide_deep ? encoder : type;
  }
  bool chooses_windows() const { return history == std::vector<std::string>{"auto"}; }

  // How far from a target the model looks.
  std::size_t hops() const;
  Reduction reduction() const;
  // Whether its only weights are a learned vector for each node.
  bool has_only_vectors() const;
  // Whether model.hidden may be `width`: the heads must share it equally.
  bool allows_hidden(std::uint64_t width) const;
};

// Throws ConfigError for keys that do not go together.
void validate(const ModelConfig& model);

}  // namespace gnntrain
