#include "experiment/projections.h"

#include <spdlog/spdlog.h>

#include <numeric>

#include "dataset/fingerprint.h"
#include "encode/encoding.h"
#include "experiment/open_backend.h"
#include "linalg/pca.h"

namespace gnntrain {
namespace {

std::uint64_t hash_of(const Pca& pca) {
  return hash_bytes(bytes_of<float>(pca.components), hash_bytes(bytes_of<float>(pca.means), 0));
}

Pca read_pca(const std::filesystem::path& file, const std::string& type, std::size_t width,
             std::size_t count) {
  const Tensors tensors = read_safetensors(file);
  const auto values = [&](const char* name, const std::vector<std::size_t>& shape) {
    const auto found = tensors.find(type + name);
    if (found == tensors.end() || found->second.shape != shape ||
        !std::holds_alternative<std::vector<float>>(found->second.values)) {
      throw DataError(
          {file.string()},
          fmt::format("this does not hold {} components of each {}'s {} features", count, type, width),
          "use the data and the data.pca of the run that wrote it, or train again with --overwrite");
    }
    return std::get<std::vector<float>>(found->second.values);
  };
  return {values(".mean", {width}), values(".components", {width, count}),
          values(".variance_share", {count})};
}

Pca fit_and_log(Backend& backend, const NodeFeatures& features, const NodeType& type, std::size_t count) {
  Pca pca = fit_pca(backend, features, type.count, count);
  spdlog::info("{} principal components keep {:.1f}% of the variance of each {}'s {} features", count,
               100 * std::accumulate(pca.shares.begin(), pca.shares.end(), 0.0), type.name, features.width());
  if (const auto idle = std::ranges::count(pca.shares, 0); idle > 0) {
    spdlog::warn(
        "{} of the components have next to no variance, and are zero; lower data.pca, or set data.normalize "
        "to standard if the features differ much in size",
        idle);
  }
  return pca;
}

// For each node type; 0 where it keeps its features.
std::vector<std::size_t> component_counts(const Dataset& dataset, const DataConfig& data,
                                          const Encoding* saved) {
  std::vector<std::size_t> counts;
  std::size_t widest = 0;
  for (const NodeType& type : dataset.graph.types()) {
    const std::size_t width = dataset.features[counts.size()].width();
    const std::size_t wanted = data.pca.value_or(0);
    counts.push_back(saved != nullptr ? saved->type(type.name).components : width >= wanted ? wanted : 0);
    widest = std::max(widest, width);
  }
  if (saved == nullptr && data.pca > widest) {
    throw ConfigError(
        data.origin.of("pca"),
        fmt::format("data.pca is {}, but a node has at most {} features", data.pca.value_or(0), widest),
        "lower it, or remove it");
  }
  return counts;
}

}  // namespace

void project_features(Dataset& dataset, const Experiment& experiment, const Ranks& ranks,
                      const Encoding* saved, const std::filesystem::path& resumed) {
  const std::vector<std::size_t> counts = component_counts(dataset, experiment.data, saved);
  if (std::ranges::max(counts) == 0) return;
  const std::filesystem::path folder =
      saved != nullptr ? std::filesystem::path(saved->file).parent_path() : resumed;
  const std::unique_ptr<Backend> backend = open_strict_backend(experiment.runtime, ranks);
  Encoding& encoding = dataset.encoding;
  Projections projections = {.hash = fingerprint_of(dataset).at("features")};
  for (std::size_t index = 0; index < counts.size(); ++index) {
    const std::size_t count = counts[index];
    if (count == 0) continue;
    const NodeType& type = dataset.graph.types()[index];
    NodeFeatures& features = dataset.features[index];
    const std::size_t width = features.width();
    Pca pca = folder.empty() ? fit_and_log(*backend, features, type, count)
                             : read_pca(folder / kPcaFile, type.name, width, count);
    encoding.types[index].components = count;
    const std::string& hash = encoding.types[index].components_hash = fmt::format("{:016x}", hash_of(pca));
    if (saved != nullptr && hash != saved->type(type.name).components_hash) {
      throw DataError({(folder / kPcaFile).string()},
                      "these are not the components that the model was trained on",
                      "restore the file from a copy of the run folder, or train again");
    }
    features = {.dense = project(*backend, pca, features, type.count), .embedding = features.embedding};
    if (experiment.data.feature_dtype == FeatureDtype::float16) store_as_half(features.dense);
    projections.hash = hash_bytes(hash, projections.hash);
    projections.tensors[type.name + ".mean"] = {{width}, std::move(pca.means)};
    projections.tensors[type.name + ".components"] = {{width, count}, std::move(pca.components)};
    projections.tensors[type.name + ".variance_share"] = {{count}, std::move(pca.shares)};
  }

  dataset.pca = std::make_shared<const Projections>(std::move(projections));
}

}  // namespace gnntrain
