#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "dataset/import.h"
#include "dataset/stream/row_survey.h"
#include "encode/column_change.h"
#include "encode/column_transform.h"
#include "graph/graph.h"
#include "table/string_index.h"

namespace gnntrain {

inline constexpr std::uint32_t kNoValue = StringIndex::kAbsent;

// One piece's rows of one side, as a model reads them. Each array has its entries row by row.
struct EncodedRows {
  std::size_t count = 0;
  Array<float> dense;
  // For a category, its row in the table of all columns' values, or kNoValue if training did not see it. For
  // a set, a place in `members`, which has there their number and then their rows.
  Array<std::uint32_t> words;
  Array<std::uint32_t> members;
  Array<NodeId> nodes;         // kNoValue for an id that the graph lacks.
  Array<std::int32_t> labels;  // The number of classes, for one that the model lacks.
  Array<float> targets;
  // These two are not for training.
  Array<std::uint64_t> groups;
  std::vector<std::string> ids;  // Only where labels are done without.
};

// A relation that joins the nodes of two of the rows' columns.
struct RowEdge {
  std::size_t relation = 0;
  std::size_t source_column = 0;
  std::size_t target_column = 0;
};

// The examples of a task on rows. It holds what is known of them, and none of them.
struct Rows {
  Rows(RowSource files, RowSurvey found);

  std::uint64_t count(Split side) const;
  const TypeEncoding& encoding() const { return *survey.encoding.own; }
  std::size_t dense_width() const { return encoding().dense_width(); }
  std::size_t categories() const { return encoding().width() - dense_width(); }

  // Any number of threads may call it at once. `unseen` is empty, or has one for each feature. Throws
  // DataError.
  EncodedRows read(const RowPiece& piece, Split side, std::span<UnseenValues> unseen = {}) const;

  RowSource source;
  RowSurvey survey;
  std::filesystem::path cache_entry;
  std::vector<bool> is_set;  // For each column of words. A text is a set too.
  std::vector<bool> is_text;
  std::vector<ColumnTransform> transforms;  // For each feature.
  KnownValues classes{survey.encoding.classes};
  std::vector<std::size_t> node_types;  // For each column of nodes.
  std::vector<StringIndex> node_ids;    // For each type that one of those has.
  std::vector<RowEdge> edges;
  std::vector<std::int64_t> hidden_edges;  // As TrainedOn has them.
  std::optional<ColumnChange> change;      // It is made to each piece that is read.
};

}  // namespace gnntrain
