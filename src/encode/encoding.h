// How the user's columns, ids and labels became a model's inputs and outputs: the content of encoding.json,
// as docs/data.md describes it. It holds no time or path.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "encode/feature_part.h"
#include "encode/node_ids.h"
#include "encode/targets.h"

namespace gnntrain {

struct PartEncoding {
  Recipe recipe;
  std::size_t first = 0;  // Among the inputs of its node type.
  std::size_t width = 0;
  bool sparse = false;
};

struct TypeEncoding {
  std::string name;
  std::vector<PartEncoding> parts;
  std::size_t embedding = 0;  // The width of the learned vectors, which follow the dense parts.
  // The nodes that have those vectors, and their ids unless these are their numbers.
  std::size_t nodes = 0;
  NodeIds ids;
  // If not 0, the model reads this many principal components of the parts, and then the learned vector.
  std::size_t components = 0;
  std::string components_hash;

  std::size_t dense_width() const;
  std::size_t width() const;
};

// The features of some nodes' earlier rows or edges.
struct HistoryEncoding {
  // For each edge type that is summed up, which of its sources' features are.
  std::map<std::string, std::vector<std::size_t>> measures;
  std::vector<std::string> names;
  std::vector<double> mean;
  std::vector<double> deviation;
};

// What a model for examples with times has fitted beside its columns.
struct TimeEncoding {
  double age_unit = 1;        // In seconds, or in the unit of times that are plain numbers.
  std::string trained_until;  // The time by which all labels of training were known; empty if they were not
                              // split by time.
  std::map<std::string, HistoryEncoding> histories;  // By node type.
  HistoryEncoding pairs;                             // Of the nodes that a row names.
};

inline constexpr int kEncodingFormat = 2;

struct Encoding {
  std::vector<std::string> classes;
  std::vector<TypeEncoding> types;
  std::vector<std::string> relations;  // Empty for a plain graph, whose one type has no name either.
  std::string target;
  LabelKind label_kind = LabelKind::one_class;
  TargetScale scale;
  std::string file;                         // That it was read from.
  std::shared_ptr<const TypeEncoding> own;  // The examples' own columns, if they have any.

  std::map<std::string, std::string> readings;  // As Readings has them.
  int format = kEncodingFormat;
  std::optional<TimeEncoding> time;
  std::vector<TypeEncoding> edges;  // Of the relations that have features, each with its name.

  // Throws DataError if there is none of that name.
  const TypeEncoding& type(const std::string& name) const;

  // Null if that relation has no features.
  const TypeEncoding* edges_of(const std::string& relation) const;
};

// The parts' recipes, and their places in the input that `join_features` makes of them.
std::vector<PartEncoding> lay_out_parts(std::span<const FeaturePart> parts, std::size_t embedding);

// The same parts, for no rows at all.
std::vector<FeaturePart> parts_without_rows(const TypeEncoding& type);

// For the columns of examples, which a head reads: each is a part of its own, and only words are sparse. Sets
// `features`.
TypeEncoding join_own_columns(std::vector<FeaturePart> parts, std::size_t rows, NodeFeatures& features);

std::string encoding_json(const Encoding& encoding);
// Throws a DataError about `file` if the text is damaged, or of a later format.
Encoding parse_encoding(std::string_view json, const std::string& file);

}  // namespace gnntrain
