// What a model's outputs say, and the file that `predict` writes.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compute/backend.h"
#include "graph/graph.h"
#include "io/file.h"
#include "table/table_writer.h"
#include "task/decision.h"

namespace gnntrain {

struct Dataset;
class Predictor;
class Task;

// The file that `predict` writes, in the format that its name asks for.

struct PredictionOptions {
  std::filesystem::path path;
  std::optional<std::size_t> top_k;  // The likeliest classes or targets to list.
  bool all_scores = false;           // Add a column for each class.

  bool embeddings = false;
  Formulas formulas = Formulas::defused;
  std::optional<std::string> at;  // The time of a forecast.
  Decision decision;
  std::function<void(std::span<const OutputColumn>)> take_rows;  // If it is set, there is no file.
};

// Turns rows of the model's outputs into the probability of each class or label.
void to_scores(const Dataset& dataset, std::span<float> outputs);

// Throws ConfigError for a name of no known format.
void check_file_options(const PredictionOptions& options);

// Throws ConfigError if one of `inputs` would be replaced, or a file of ids that gnntrain did not write.
void guard_prediction_files(const PredictionOptions& options, std::span<const std::filesystem::path> inputs);

// The table at `options.path`, or for a .npy file the one of its ids.
std::unique_ptr<TableWriter> open_prediction_table(const PredictionOptions& options);
bool is_matrix_file(const PredictionOptions& options);

// Nothing appears before `commit`. A .npy file holds a bare matrix, so the ids go to NAME.ids.csv beside it.
class PredictionFile {
 public:
  // For `rows` rows in all. The references must outlive it.
  PredictionFile(const PredictionOptions& options, const Task& task, std::size_t rows);

  // The model's outputs for the next rows. With a `type`, that is a column too. Throws DataError for one that
  // is not finite.
  void add(std::vector<std::string> ids, Backend& backend, ConstMatrix matrix, const std::string& type = {});
  void commit();

 private:
  const PredictionOptions& options_;
  const Task& task_;
  std::unique_ptr<TableWriter> table_;
  std::optional<AtomicFile> matrix_;
  std::size_t unannounced_rows_;  // For the header of the matrix.
};

// Those of the nodes that have outputs: the target type, or for embeddings all that an example can name.
std::vector<std::size_t> predicted_types(const Task& task);

struct NodeRun {
  std::size_t type = 0;
  std::vector<NodeId> nodes;
};

// The predictions or the embeddings of some nodes, or of all of those types. Both return what the file holds.
std::string write_node_outputs(const Task& task, Predictor& predictor, std::span<const NodeRun> runs,
                               const PredictionOptions& options);
std::string write_node_outputs(const Task& task, Predictor& predictor, const PredictionOptions& options);

}  // namespace gnntrain
