// The file that `predict` writes, in the format that its name asks for.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "io/file.h"
#include "io/table_writer.h"
#include "task/predictions.h"

namespace gnntrain {

struct PredictionFileOptions {
  std::filesystem::path path;
  PredictionRequest request;
  bool embeddings = false;
  Formulas formulas = Formulas::defused;
};

// Throws ConfigError for a name of no known format.
void check_file_options(const PredictionFileOptions& options);

// Throws ConfigError if one of `inputs` would be replaced, or a file of ids that gnntrain did not write.
void guard_prediction_files(const PredictionFileOptions& options,
                            std::span<const std::filesystem::path> inputs);

// The table at `options.path`, or for a .npy file the one of its ids.
std::unique_ptr<TableWriter> open_prediction_table(const PredictionFileOptions& options);
bool is_matrix_file(const PredictionFileOptions& options);

// Nothing appears before `commit`. A .npy file holds a bare matrix, so the ids go to NAME.ids.csv beside it.
class PredictionFile {
 public:
  // For `rows` rows in all. The references must outlive it.
  PredictionFile(const PredictionFileOptions& options, const Dataset& dataset, std::size_t rows);

  // The model's outputs for the next rows, which it may change. With a `type`, that is a column too.
  void add(std::vector<std::string> ids, std::span<float> outputs, const std::string& type = {});
  void commit();

 private:
  const PredictionFileOptions& options_;
  const Dataset& dataset_;
  std::unique_ptr<TableWriter> table_;
  std::optional<AtomicFile> matrix_;
  std::size_t unannounced_rows_;  // For the header of the matrix.
};

}  // namespace gnntrain
