#include "encode/encoding.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"

namespace gnntrain {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 10> kKindNames = {"matrix", "number", "flags", "category", "set",
                                                         "vector", "date",   "text",  "constant", "degree"};

Json describe_part(const PartEncoding& part) {
  const Recipe& recipe = part.recipe;
  Json json;
  json["type"] = kKindNames.at(static_cast<std::size_t>(recipe.kind));
  if (!recipe.columns.empty()) json["columns"] = recipe.columns;
  json["first"] = part.first;
  json["width"] = part.width;
  json["sparse"] = part.sparse;
  if (!recipe.separator.empty()) json["separator"] = recipe.separator;
  if (!recipe.values.empty()) json["values"] = recipe.values;
  if (recipe.buckets > 0) json["hash"] = "xxh3-64";
  if (recipe.log) json["transform"] = "log";
  if (!recipe.fill.empty()) json["fill"] = recipe.fill;
  if (recipe.row_normalized) json["normalize"] = "row";
  if (!recipe.mean.empty()) {
    json["mean"] = recipe.mean;
    json["deviation"] = recipe.deviation;
  }
  return json;
}

void describe_type(const TypeEncoding& type, Json& json) {
  json["features"] = Json::array();
  for (const PartEncoding& part : type.parts) json["features"].push_back(describe_part(part));
  if (type.components > 0) json["pca"] = {{"components", type.components}, {"hash", type.components_hash}};
  if (type.embedding == 0) return;
  Json& embedding = json["embedding"];
  embedding["first"] = type.dense_width();
  embedding["width"] = type.embedding;
  embedding["nodes"] = type.nodes;
  for (NodeId node = 0; node < type.ids.ends.size(); ++node) embedding["ids"].push_back(type.ids[node]);
}

Json describe_scale(const TargetScale& scale) {
  Json json = {{"type", "number"}};
  if (scale.log) json["transform"] = "log";
  json["mean"] = scale.mean;
  json["deviation"] = scale.deviation;
  if (scale.stops_at_zero) json["stops_at_zero"] = true;
  return json;
}

void expect(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(what);
}

template <class T>
void read_if_there(const Json& json, const char* key, T& value) {
  if (json.contains(key)) json[key].get_to(value);
}

PartEncoding parse_part(const Json& json, int format) {
  PartEncoding part = {.first = json.at("first"), .width = json.at("width"), .sparse = json.at("sparse")};
  Recipe& recipe = part.recipe;
  const auto kind = std::ranges::find(kKindNames, json.at("type").get<std::string>());
  expect(kind != kKindNames.end(), "a feature has an unknown type");
  recipe.kind = static_cast<PartKind>(kind - kKindNames.begin());
  read_if_there(json, "columns", recipe.columns);
  read_if_there(json, "separator", recipe.separator);
  read_if_there(json, "values", recipe.values);
  read_if_there(json, "fill", recipe.fill);
  read_if_there(json, "mean", recipe.mean);
  read_if_there(json, "deviation", recipe.deviation);
  recipe.buckets = json.contains("hash") ? part.width : 0;
  recipe.is_of_format_1 = format == 1;
  recipe.log = json.contains("transform");
  recipe.row_normalized = json.contains("normalize");

  const bool is_number = recipe.kind == PartKind::number || recipe.kind == PartKind::date;

  const std::size_t columns = recipe.kind == PartKind::flags ? part.width
                              : recipe.kind == PartKind::matrix || recipe.kind >= PartKind::constant ? 0
                                                                                                     : 1;
  expect(part.width > 0 && recipe.columns.size() == columns && (!is_number || recipe.mean.size() == 1) &&
             (recipe.kind != PartKind::set || !recipe.separator.empty()),
         "a feature is incomplete");
  expect(recipe.values.size() == (has_words(recipe.kind) && recipe.buckets == 0 ? part.width : 0) &&
             (recipe.fill.empty() || recipe.fill.size() == part.width) &&
             (recipe.mean.empty() || recipe.mean.size() == part.width) &&
             recipe.deviation.size() == recipe.mean.size(),
         "a feature's lists are not as long as it is wide");
  return part;
}

TypeEncoding parse_type(const Json& json, const std::string& name, int format) {
  TypeEncoding type = {name};
  for (const Json& part : json.at("features")) type.parts.push_back(parse_part(part, format));
  if (json.contains("pca")) {
    type.components = json["pca"].at("components");
    json["pca"].at("hash").get_to(type.components_hash);
  }
  if (json.contains("embedding")) {
    type.embedding = json["embedding"].at("width");
    type.nodes = json["embedding"].at("nodes");
    if (json["embedding"].contains("ids"))
      type.ids = NodeIds::of(json["embedding"]["ids"].get<std::vector<std::string_view>>());
    expect(type.ids.ends.empty() || type.ids.ends.size() == type.nodes,
           "some of the learned vectors have no id");
  }
  for (const PartEncoding& part : type.parts) {
    expect(part.first <= type.width() - part.width, "a feature lies outside the input");
  }
  return type;
}

TypeEncoding parse_rows(const Json& json, int format) {
  TypeEncoding rows = parse_type(json, "", format);
  std::array<std::size_t, 2> next = {0, rows.dense_width()};
  for (const auto& [recipe, first, width, sparse] : rows.parts) {
    expect(sparse == has_words(recipe.kind) && recipe.columns.size() == 1 && width <= UINT32_MAX &&
               first == std::exchange(next.at(sparse ? 1 : 0), first + width),
           "a column of the rows is out of place");
  }
  return rows;
}

Json describe_history(const HistoryEncoding& own) {
  return {{"measures", own.measures}, {"names", own.names}, {"mean", own.mean}, {"deviation", own.deviation}};
}

Json describe_time(const TimeEncoding& time) {
  Json json = {
      {"age_unit", time.age_unit}, {"trained_until", time.trained_until}, {"history", Json::object()}};
  for (const auto& [type, own] : time.histories) json["history"][type] = describe_history(own);
  if (!time.pairs.names.empty()) json["pairs"] = describe_history(time.pairs);
  return json;
}

HistoryEncoding parse_history(const Json& own) {
  HistoryEncoding history;
  own.at("measures").get_to(history.measures);
  own.at("names").get_to(history.names);
  own.at("mean").get_to(history.mean);
  own.at("deviation").get_to(history.deviation);
  expect(history.mean.size() == history.names.size() && history.deviation.size() == history.names.size(),
         "a history's lists differ in length");
  return history;
}

TimeEncoding parse_time_encoding(const Json& json) {
  TimeEncoding time = {json.at("age_unit"), json.at("trained_until")};
  expect(time.age_unit > 0, "the unit of ages is not positive");
  for (const auto& entry : json.at("history").items())
    time.histories[entry.key()] = parse_history(entry.value());
  if (json.contains("pairs")) time.pairs = parse_history(json.at("pairs"));
  return time;
}

void parse_labels(const Json& json, Encoding& encoding) {
  if (json.at("type") == "flags") {
    encoding.label_kind = LabelKind::flags;
    return;
  }
  expect(json["type"] == "number" && encoding.classes.size() == 1, "the labels have an unknown type");
  encoding.label_kind = LabelKind::number;
  encoding.scale = {json.contains("transform"), json.at("mean"), json.at("deviation"),
                    json.value("stops_at_zero", false)};
  expect(encoding.scale.deviation > 0, "the labels' deviation is not positive");
}

}  // namespace

std::size_t TypeEncoding::dense_width() const {
  std::size_t sum = 0;
  for (const PartEncoding& part : parts) sum += part.sparse ? 0 : part.width;
  return sum;
}

std::size_t TypeEncoding::width() const {
  std::size_t sum = embedding;
  for (const PartEncoding& part : parts) sum += part.width;
  return sum;
}

const TypeEncoding& Encoding::type(const std::string& name) const {
  if (relations.empty()) return types.front();
  const auto found = std::ranges::find(types, name, &TypeEncoding::name);
  if (found != types.end()) return *found;
  throw DataError(fmt::format("the model was trained without the node type {}", name),
                  "give the node and edge types of the training run");
}

const TypeEncoding* Encoding::edges_of(const std::string& relation) const {
  const auto found =
      relations.empty() ? edges.begin() : std::ranges::find(edges, relation, &TypeEncoding::name);
  return found == edges.end() ? nullptr : &*found;
}

std::vector<PartEncoding> lay_out_parts(std::span<const FeaturePart> parts, std::size_t embedding) {
  std::size_t next_dense = 0;
  std::size_t next_sparse = embedding;
  for (const FeaturePart& part : parts) next_sparse += part.values.dense.width;
  std::vector<PartEncoding> laid_out;
  for (const FeaturePart& part : parts) {
    const bool sparse = part.values.dense.width == 0;
    std::size_t& next = sparse ? next_sparse : next_dense;
    laid_out.push_back({part.recipe, next, part.values.width(), sparse});
    next += part.values.width();
  }
  return laid_out;
}

std::vector<FeaturePart> parts_without_rows(const TypeEncoding& type) {
  std::vector<FeaturePart> parts;
  for (const PartEncoding& part : type.parts) {
    parts.push_back({part.sparse ? NodeFeatures{.sparse = {part.width, Array<std::uint64_t>(1)}}
                                 : NodeFeatures{.dense = {part.width}},
                     part.recipe});
  }
  return parts;
}

TypeEncoding join_own_columns(std::vector<FeaturePart> parts, std::size_t rows, NodeFeatures& features) {
  std::erase_if(parts, [](const FeaturePart& part) { return part.recipe.kind == PartKind::constant; });
  for (auto& [values, recipe] : parts) {
    if (!has_words(recipe.kind) && values.sparse.width > 0) values = {to_dense(values.sparse)};
  }
  TypeEncoding encoding = {.parts = lay_out_parts(parts, 0)};
  features = join_features(std::move(parts), rows);
  return encoding;
}

std::string encoding_json(const Encoding& encoding) {
  Json json;
  json["format"] = encoding.format;
  json["classes"] = encoding.classes;
  if (encoding.label_kind == LabelKind::flags) json["labels"] = {{"type", "flags"}};
  if (encoding.label_kind == LabelKind::number) json["labels"] = describe_scale(encoding.scale);
  if (encoding.relations.empty()) {
    describe_type(encoding.types.front(), json);
  } else {
    json["target"] = encoding.target;
    json["edge_types"] = encoding.relations;
    for (const TypeEncoding& type : encoding.types) describe_type(type, json["node_types"][type.name]);
  }
  for (const TypeEncoding& edges : encoding.edges) describe_type(edges, json["edges"][edges.name]);
  if (encoding.own) describe_type(*encoding.own, json["rows"]);
  if (encoding.time) json["times"] = describe_time(*encoding.time);
  if (!encoding.readings.empty()) json["read_as"] = encoding.readings;
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Encoding parse_encoding(std::string_view json, const std::string& file) {
  const auto damaged = [&](const std::exception& error) {
    return DataError({file}, fmt::format("this file is damaged: {}", error.what()),
                     "restore it from a copy of the run folder, or train again");
  };
  try {
    const Json root = Json::parse(json);
    const int format = root.at("format");
    if (format != 1 && format != kEncodingFormat) {
      throw DataError({file}, "this run was written by a later version of gnntrain", "use that version");
    }
    Encoding encoding = {.classes = root.at("classes"), .file = file, .format = format};
    if (root.contains("labels")) parse_labels(root["labels"], encoding);
    read_if_there(root, "read_as", encoding.readings);
    if (root.contains("times")) encoding.time = parse_time_encoding(root["times"]);
    if (root.contains("rows"))
      encoding.own = std::make_shared<TypeEncoding>(parse_rows(root["rows"], format));
    if (root.contains("edges")) {
      for (const auto& entry : root["edges"].items())
        encoding.edges.push_back(parse_type(entry.value(), entry.key(), format));
    }
    if (!root.contains("node_types")) {
      encoding.types.push_back(parse_type(root, "", format));
      return encoding;
    }
    root.at("target").get_to(encoding.target);
    root.at("edge_types").get_to(encoding.relations);
    for (const auto& entry : root["node_types"].items())
      encoding.types.push_back(parse_type(entry.value(), entry.key(), format));
    expect(!encoding.types.empty() && !encoding.relations.empty(), "it lists no node or no edge types");
    return encoding;
  } catch (const Json::exception& error) {
    throw damaged(error);
  } catch (const std::invalid_argument& error) {
    throw damaged(error);
  }
}

}  // namespace gnntrain
