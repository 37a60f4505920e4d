#include "cli/prediction_file.h"

#include <array>

#include "io/cell_text.h"
#include "io/npy_header.h"

namespace gnntrain {
namespace {

std::string ending_of(const std::filesystem::path& path) { return fold_name(path.extension().string()); }

}  // namespace

void check_file_options(const PredictionFileOptions& options) {
  const std::string ending = ending_of(options.path);
  if (ending != ".csv" && ending != ".tsv" && ending != ".parquet" && ending != ".npy") {
    throw ConfigError({options.path.string()}, "the name does not say which format to write",
                      "end --out in .csv, .tsv, .parquet or .npy");
  }
  if (options.spreadsheet && ending == ".parquet") {
    throw ConfigError("--spreadsheet applies to text files only", "remove it, or end --out in .csv");
  }
}

PredictionFile::PredictionFile(const PredictionFileOptions& options, const Dataset& dataset)
    : options_(options), dataset_(dataset) {
  std::filesystem::path path = options.path;
  if (path.has_parent_path()) make_folder(path.parent_path());
  const std::string ending = ending_of(path);
  if (ending == ".npy") {
    matrix_.emplace(path);
    path.replace_extension(".ids.csv");
  }
  table_ = ending == ".parquet" ? write_parquet(path)
                                : write_delimited(path, ending == ".tsv" ? '\t' : ',', options.spreadsheet);
}

void PredictionFile::add(std::span<float> outputs, std::size_t width) {
  const NodeType& type = dataset_.graph.types()[dataset_.labelled_type];
  const std::size_t rows = outputs.size() / width;
  if (matrix_ && next_ == 0) matrix_->write(format_npy_header("<f4", std::array{type.count, width}));

  std::vector<OutputColumn> columns = {{"id"}};
  for (std::size_t row = 0; row < rows; ++row)
    columns[0].texts.push_back(dataset_.ids[dataset_.labelled_type][next_++]);
  if (!options_.embeddings) {
    to_scores(dataset_, outputs);
    for (OutputColumn& column : prediction_columns(dataset_, outputs, options_.request))
      columns.push_back(std::move(column));
  } else if (!matrix_) {
    columns.push_back({"embedding", OutputColumn::Kind::vector, width, {}, {outputs.begin(), outputs.end()}});
  }
  if (dataset_.graph.types().size() > 1)
    columns.push_back({.name = "type", .texts = std::vector(rows, type.name)});
  table_->add(columns);
  if (matrix_) matrix_->write(bytes_of<float>(outputs));
}

void PredictionFile::commit() {
  if (matrix_) matrix_->commit();
  table_->commit();
}

}  // namespace gnntrain
