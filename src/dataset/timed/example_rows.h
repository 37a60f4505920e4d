// The table `data.rows`, where its rows have times.
#pragma once

#include <vector>

#include "dataset/stream/row_source.h"
#include "dataset/timed/as_of.h"

namespace gnntrain {

// It is held whole. Every fault is a DataError, or a ConfigError.
class ExampleRows {
 public:
  // `data` and `readings` must outlive it.
  ExampleRows(const DataRequest& data, Readings& readings);

  // With the labels, and the data's own split if there is one.
  NodeTable& table() { return table_; }

  // Sets the types, the ids, and the nodes as their tables number them.
  void find_nodes(const TableSchema& schema, const StoredGraph& stored, TimedExamples& examples) const;

  // Sets the features, which are fitted on the rows before `cut`, and returns their encoding.
  TypeEncoding encode(Time cut, TimedExamples& examples);

 private:
  void split_by_files();
  void apply_threshold(double threshold);

  const RowsConfig& rows_;
  std::vector<RowFile> files_;
  NodeTableConfig config_;
  NodeReading reading_;
  NodeTable table_;
};

}  // namespace gnntrain
