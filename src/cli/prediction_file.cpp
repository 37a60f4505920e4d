#include "cli/prediction_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cli/output_guard.h"
#include "dataset/load.h"
#include "io/cell_text.h"
#include "io/npy_header.h"

namespace gnntrain {
namespace {

std::string ending_of(const std::filesystem::path& path) { return fold_name(path.extension().string()); }

std::filesystem::path ids_beside(std::filesystem::path matrix) {
  return matrix.replace_extension(".ids.csv");
}

}  // namespace

void check_file_options(const PredictionFileOptions& options) {
  const std::string ending = ending_of(options.path);
  if (ending != ".csv" && ending != ".tsv" && ending != ".parquet" && ending != ".npy") {
    throw ConfigError({options.path.string()}, "the name does not say which format to write",
                      "end --out in .csv, .tsv, .parquet or .npy");
  }
  if (options.formulas == Formulas::all_defused && ending == ".parquet") {
    throw ConfigError("--spreadsheet applies to text files only", "remove it, or end --out in .csv");
  }
}

bool is_matrix_file(const PredictionFileOptions& options) { return ending_of(options.path) == ".npy"; }

void guard_prediction_files(const PredictionFileOptions& options,
                            std::span<const std::filesystem::path> inputs) {
  guard_output(options.path, inputs, [](std::string_view) { return true; });
  if (!is_matrix_file(options)) return;
  guard_output(ids_beside(options.path), inputs, [&](std::string_view start) {
    return std::filesystem::exists(options.path) &&
           std::ranges::any_of(std::array{"id\n", "id,type\n", "id,prediction\n", "id,prediction,type\n",
                                          "id,prediction,score"},
                               [&](const char* header) { return start.starts_with(header); });
  });
}

std::unique_ptr<TableWriter> open_prediction_table(const PredictionFileOptions& options) {
  std::filesystem::path path = options.path;
  if (path.has_parent_path()) make_folder(path.parent_path());
  const std::string ending = ending_of(path);
  if (is_matrix_file(options)) path = ids_beside(path);
  return ending == ".parquet" ? write_parquet(path)
                              : write_delimited(path, ending == ".tsv" ? '\t' : ',', options.formulas);
}

PredictionFile::PredictionFile(const PredictionFileOptions& options, const Dataset& dataset, std::size_t rows)
    : options_(options), dataset_(dataset), table_(open_prediction_table(options)), unannounced_rows_(rows) {
  if (is_matrix_file(options)) matrix_.emplace(options.path);
}

void PredictionFile::add(std::vector<std::string> ids, std::span<float> outputs, const std::string& type) {
  const std::size_t rows = ids.size();
  const std::size_t width = outputs.size() / rows;
  if (matrix_ && unannounced_rows_ > 0)
    matrix_->write(format_npy_header("<f4", std::array{std::exchange(unannounced_rows_, 0), width}));
  std::vector<OutputColumn> columns = {{.name = "id", .texts = std::move(ids)}};
  if (!options_.embeddings) {
    to_scores(dataset_, outputs);
    for (OutputColumn& column : prediction_columns(dataset_, outputs, options_.request))
      columns.push_back(std::move(column));
  } else if (!matrix_) {
    columns.push_back({"embedding", OutputColumn::Kind::vector, width, {}, {outputs.begin(), outputs.end()}});
  }
  if (!type.empty()) columns.push_back({.name = "type", .texts = std::vector(rows, type)});
  table_->add(columns);
  if (matrix_) matrix_->write(bytes_of<float>(outputs));
}

void PredictionFile::commit() {
  check_files_unchanged(dataset_);
  if (matrix_) matrix_->commit();
  table_->commit();
}

}  // namespace gnntrain
