// Tells which layout data.path has, and reads it.
#pragma once

#include "dataset/formats/stored_graph.h"

namespace gnntrain {

// Such as "an OGB data set", or null. A text file counts only if it is named and has labels beside it, since
// it may be a table.
const char* layout_name(const std::filesystem::path& path);

// Whether it is a file of edges with no labels beside it.
bool holds_only_edges(const std::filesystem::path& path);

// Whether it is one of OGB's link sets, which have a split of their own.
bool holds_link_split(const std::filesystem::path& path);

// If it holds many graphs: whether they have a number each, or else classes or flags, which count as
// `one_class`.
std::optional<LabelKind> labels_of_graphs(const std::filesystem::path& path);

// `data.path` is a folder, a file or an archive. A fault in the data is a DataError.
StoredGraph read_layout(const DataRequest& data);

}  // namespace gnntrain
