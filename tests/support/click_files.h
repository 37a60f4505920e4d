#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "base/random.h"
#include "support/scratch_folder.h"

namespace gnntrain::testing {

// Rows from `first` on. A row's `n` is its number, and it is clicked if its site is even, but for every
// ninth.
inline std::string click_rows(std::uint32_t first, std::uint32_t count) {
  std::string rows = "n,display,price,site,tags,user,item,clicked\n";
  for (std::uint32_t row = first; row < first + count; ++row) {
    const RandomWords words = random_words({3, 4}, row);
    const std::uint32_t site = below(words[0], 10);
    rows += fmt::format("{},d{},{},s{},t{}|t{},u{},i{},{}\n", row, row / 4,
                        row % 7 == 0 ? "" : std::to_string(below(words[1], 100)), site, words[2] % 5,
                        words[2] / 5 % 5, words[3] % 30, words[3] / 30 % 40,
                        (site % 2 == 0) != (row % 9 == 0) ? 1 : 0);
  }
  return rows;
}

// rows.yaml, over training files of 700, 13, 0 and 290 rows.
inline void write_click_files(const ScratchFolder& folder) {
  folder.write("train/a.csv", click_rows(0, 700));
  folder.write("train/b.csv", click_rows(700, 13));
  folder.write("train/c.csv", "");
  folder.write("train/d.csv", click_rows(713, 290));
  folder.write("val.csv", click_rows(2000, 201));
  folder.write("test.csv", click_rows(3000, 202));
  folder.write("rows.yaml", R"(
data:
  rows:
    train: train
    val: val.csv
    test: test.csv
    label: clicked
    group: display
    features: {price: number, site: category, tags: set, user: {type: category, buckets: 7}}
    shuffle_buffer: 200
    parts_per_chunk: 2
model: {deep: [16, 8], embedding: 4, dropout: 0.1}
train: {epochs: 3, batch_size: 64, lr: 0.02}
)");
  folder.write("graph.yaml", R"(
extends: rows.yaml
data:
  undirected: true
  rows: {nodes: {user: user, item: item}}
  node_types: {user: {embedding: 4}, item: {embedding: 4}}
  edge_types:
    saw: {path: [train, val.csv, test.csv], source: user, target: item, source_type: user, target_type: item}
model: {hidden: 6}
sampler: {fanout: [3, 2]}
)");
}

}  // namespace gnntrain::testing
