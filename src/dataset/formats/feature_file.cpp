#include "dataset/formats/feature_file.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "dataset/formats/numpy_features.h"
#include "encode/feature_part.h"
#include "encode/saved_columns.h"
#include "io/cell_text.h"
#include "io/compression.h"
#include "io/text_file.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* kJsonForm =
    R"(write an object from ids to feature numbers, such as {"a": [0, 7], "b": []})";

Json parse_object(const fs::path& path) {
  const SharedArray<char> bytes = read_text(path, std::string(kDetectEncoding), "");
  const std::string_view text(bytes.data(), bytes.size());
  StringIndex keys;
  const auto refuse_repeats = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth != 1 || event != Json::parse_event_t::key) return true;
    const auto& id = parsed.get_ref<const std::string&>();
    if (const std::size_t count = keys.size(); keys.add(id) == count) return true;
    throw DataError({path.string()}, fmt::format("the node {} has two entries", quote(id)),
                    "keep one of them");
  };
  try {
    Json json = Json::parse(text, refuse_repeats, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    if (json.is_object()) return json;
  } catch (const Json::parse_error& error) {
    throw DataError({path.string(), line_number(text, std::min(error.byte - 1, text.size()))},
                    "this is not valid JSON", kJsonForm);
  } catch (const Json::out_of_range&) {
    throw DataError({path.string()}, "a number in this file is too large", kJsonForm);
  }
  throw DataError({path.string()}, "this is not a JSON object", kJsonForm);
}

bool is_feature_number(const Json& value) {
  return value.is_number_unsigned() && value.get<std::uint64_t>() < std::numeric_limits<std::uint32_t>::max();
}

SparseFeatures read_json_features(const fs::path& path, const StringIndex& ids, const PartEncoding* saved) {
  const Json json = parse_object(path);
  Array<std::uint64_t> offsets(ids.size() + 1);
  Array<std::uint32_t> columns;
  std::size_t unseen = 0;
  for (std::size_t node = 0; node < ids.size(); ++node) {
    const auto list = json.find(std::string(ids[node]));
    if (list == json.end()) {
      throw DataError({path.string()}, fmt::format("there is no entry for the node {}", quote(ids[node])),
                      "add one; [] means that it has none of the features");
    }
    if (!list->is_array() || !std::all_of(list->begin(), list->end(), is_feature_number)) {
      throw DataError({path.string()},
                      fmt::format("the entry of {} is not a list of whole numbers from 0", quote(ids[node])),
                      kJsonForm);
    }
    for (const Json& number : *list) {
      if (saved == nullptr || number.get<std::size_t>() < saved->width) {
        columns.push_back(number.get<std::uint32_t>());
      } else {
        ++unseen;
      }
    }
    offsets[node + 1] = columns.size();
  }
  if (unseen > 0) {
    spdlog::warn("{}: feature numbers that training did not see count for nothing: {}", path.string(),
                 unseen);
  }
  if (saved != nullptr) return multi_hot(saved->width, std::move(offsets), std::move(columns));
  if (columns.empty()) throw DataError({path.string()}, "no node has any feature", kJsonForm);
  if (json.size() > ids.size()) {
    spdlog::warn("{}: left out {} of its entries for naming no node of the table", path.string(),
                 json.size() - ids.size());
  }
  const std::size_t width = std::size_t{1} + std::ranges::max(columns);
  const bool are_equally_long = std::ranges::adjacent_find(offsets, [&](auto begin, auto end) {
                                  return end - begin != offsets[1];
                                }) == offsets.end();
  if (width <= 2 && offsets[1] > 2 && are_equally_long) {
    throw DataError({path.string()}, "these lists seem to be rows of 0 and 1, not feature numbers",
                    "list the positions of the ones, or save the rows as a .npy matrix");
  }
  return multi_hot(width, std::move(offsets), std::move(columns));
}

NodeFeatures read_npz(const NpzFile& file, std::size_t nodes, FeatureUse use) {
  if (file.has("data") && file.has("shape")) return {.sparse = read_sparse_features(file, nodes)};
  if (file.keys().size() == 1) return {.dense = read_dense_features(file.array(file.keys()[0]), nodes, use)};
  throw DataError({file.name()},
                  fmt::format("this file holds {} arrays, and is no SciPy matrix", file.keys().size()),
                  "save the features alone, with numpy.save or scipy.sparse.save_npz");
}

NodeFeatures read_matrix(const fs::path& path, const StringIndex& ids, FeatureUse use,
                         const PartEncoding* saved) {
  // The ending of a compressed file comes before that of its compression.
  const auto ends_in = [](const fs::path& name, std::string_view ending) {
    return fold_name(name.extension().string()) == ending;
  };
  if (ends_in(path, ".npy")) return {.dense = read_dense_features(NpyArray(path), ids.size(), use)};
  if (ends_in(path, ".npz")) return read_npz(NpzFile(path), ids.size(), use);
  if (ends_in(path, ".json") || ends_in(path.stem(), ".json"))
    return {.sparse = read_json_features(path, ids, saved)};
  if (ends_in(path.stem(), ".npy")) {
    return {.dense = read_dense_features(NpyArray(path.string(), read_unpacked(path)), ids.size(), use)};
  }
  throw DataError({path.string()}, "the name of a feature file must end in .npy, .npz or .json",
                  "save it in one of these formats, or make its columns part of the node table");
}

}  // namespace

FeaturePart read_feature_file(const fs::path& path, const StringIndex& ids, Normalize normalize,
                              const PartEncoding* saved) {
  const FeatureUse use = normalize == Normalize::none ? FeatureUse::in_place : FeatureUse::copied;
  NodeFeatures values = read_matrix(path, ids, use, saved);
  if (saved != nullptr) return part_as_saved(std::move(values), *saved, path.string());
  return matrix_part(std::move(values), {}, normalize);
}

}  // namespace gnntrain
