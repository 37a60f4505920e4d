// What `check` says of a data set. Each function adds a table to the text, and its findings to the warnings.
#pragma once

#include <string>
#include <vector>

#include "dataset/dataset.h"

namespace gnntrain {

struct Survey {
  std::string text;
  std::vector<std::string> warnings;
};

// The nodes and the edges.
void survey_graph(const Dataset& dataset, Survey& survey);

// Columns that are as wide as they must be, the first flush left and the others flush right. An empty line
// follows.
std::string text_table(std::vector<std::vector<std::string>> rows);

}  // namespace gnntrain
