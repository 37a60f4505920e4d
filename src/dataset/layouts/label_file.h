// The labels that go with a file of edges, as SNAP publishes them.
#pragma once

#include <filesystem>
#include <optional>

#include "dataset/layouts/stored_graph.h"

namespace gnntrain {

// Whether the name is such as "graph-labels.txt" or "graph.node_labels".
bool is_label_file(const std::filesystem::path& path);

std::optional<std::filesystem::path> find_labels(const std::filesystem::path& edges);

enum class NewNodes { refused, added };

// Reads the rows of id and class in the label file, if any, whose name starts as that of `edges` does.
// `stored` must have its ids.
void read_labels_beside(const std::filesystem::path& edges, NewNodes new_nodes, StoredGraph& stored);

}  // namespace gnntrain
