#include "task/example_file.h"

#include <utility>

#include "io/cell_text.h"
#include "task/prediction_file.h"

namespace gnntrain {

ExampleFile::ExampleFile(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs) {
  const std::string ending = fold_name(path.extension().string());
  if (ending != ".csv" && ending != ".tsv" && ending != ".parquet")
    throw ConfigError({path.string()}, "the name does not say which format to write",
                      "end --examples in .csv, .tsv or .parquet");
  const PredictionOptions options = {path};
  guard_prediction_files(options, inputs);
  table_ = open_prediction_table(options);
}

void ExampleFile::start(const std::vector<std::string>& names) {
  for (const std::string& name : names) columns_.push_back({name});
  columns_.push_back({"split"});
}

void ExampleFile::add(std::vector<std::string> cells, Split side) {
  constexpr std::size_t kRowsAtOnce = 1 << 14;
  cells.emplace_back(side == Split::train ? "train" : side == Split::val ? "val" : "test");
  for (std::size_t at = 0; at < cells.size(); ++at) columns_[at].texts.push_back(std::move(cells[at]));
  if (++rows_ % kRowsAtOnce == 0) flush();
}

void ExampleFile::flush() {
  table_->add(columns_);
  for (OutputColumn& column : columns_) column.texts.clear();
}

std::size_t ExampleFile::commit() {
  flush();
  table_->commit();
  return rows_;
}

}  // namespace gnntrain
