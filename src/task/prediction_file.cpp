#include "task/prediction_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "io/cell_text.h"
#include "io/npy_header.h"
#include "io/output_guard.h"
#include "task/task.h"

namespace gnntrain {
namespace {

// The labels that are likelier than not, and the chance that just these are the node's.
void add_label_set(const std::vector<std::string>& names, std::span<const float> chances, OutputColumn& sets,
                   OutputColumn& scores) {
  std::string& set = sets.texts.emplace_back();
  float& score = scores.numbers.emplace_back(1);
  for (std::size_t each = 0; each < names.size(); ++each) {
    if (chances[each] > 0.5F) set += (set.empty() ? "" : "|") + names[each];
    score *= std::max(chances[each], 1 - chances[each]);
  }
}

// Also turns the outputs into the label's units.
OutputColumn amount_column(const TargetScale& scale, std::span<float> outputs,
                           const PredictionOptions& request) {
  if (request.top_k.value_or(1) > 1 || request.all_scores) {
    throw ConfigError("--top-k and --scores are for classes, and this model predicts a number",
                      "leave them out");
  }
  OutputColumn column = {"prediction", OutputColumn::Kind::amount};
  for (float& value : outputs)
    value = static_cast<float>(column.amounts.emplace_back(scale.number_for(value)));
  return column;
}

// `prediction` and `score`, then `prediction_2` and so on. Of equal scores, the first class wins. Multi-label
// has the set of likely labels, unless more than the top one are asked for. Of two classes, a threshold may
// have `decided` which is first.
std::vector<OutputColumn> prediction_columns(const Dataset& dataset, std::span<const float> scores,
                                             std::span<const std::size_t> decided,
                                             const PredictionOptions& request) {
  const bool lists_set = dataset.targets.kind == LabelKind::flags && request.top_k.value_or(1) == 1;
  const std::size_t classes = dataset.classes.size();
  const std::size_t listed = std::min(request.top_k.value_or(1), classes);
  std::vector<OutputColumn> columns;
  for (std::size_t rank = 1; rank <= listed; ++rank) {
    const std::string suffix = rank == 1 ? "" : '_' + std::to_string(rank);
    columns.push_back({"prediction" + suffix});
    columns.push_back({"score" + suffix, OutputColumn::Kind::number});
  }
  for (std::size_t each = 0; request.all_scores && each < classes; ++each) {
    columns.push_back({"score:" + dataset.classes[each], OutputColumn::Kind::number});
  }

  std::vector<std::size_t> order(classes);
  for (std::size_t first = 0; first < scores.size(); first += classes) {
    const std::span<const float> row = scores.subspan(first, classes);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(
        order, order.begin() + static_cast<std::ptrdiff_t>(listed),
        [&](std::size_t a, std::size_t b) { return row[a] != row[b] ? row[a] > row[b] : a < b; });
    if (!decided.empty() && order[0] != decided[first / classes]) std::swap(order[0], order[1]);
    if (lists_set) add_label_set(dataset.classes, row, columns[0], columns[1]);
    for (std::size_t rank = 0; rank < listed && !lists_set; ++rank) {
      columns[2 * rank].texts.push_back(dataset.classes[order[rank]]);
      columns[2 * rank + 1].numbers.push_back(row[order[rank]]);
    }
    for (std::size_t each = 0; request.all_scores && each < classes; ++each) {
      columns[2 * listed + each].numbers.push_back(row[each]);
    }
  }
  return columns;
}

std::string ending_of(const std::filesystem::path& path) { return fold_name(path.extension().string()); }

std::filesystem::path ids_beside(std::filesystem::path matrix) {
  return matrix.replace_extension(".ids.csv");
}

class RowForwarder final : public TableWriter {
 public:
  explicit RowForwarder(const PredictionOptions& options) : options_(options) {}

  void add(std::span<const OutputColumn> rows) override { options_.take_rows(rows); }
  void commit() override {}

 private:
  const PredictionOptions& options_;
};

}  // namespace

void to_scores(const Dataset& dataset, std::span<float> outputs) {
  if (dataset.targets.kind == LabelKind::flags) {
    for (float& value : outputs) value = chance_of(value);
    return;
  }
  const std::size_t classes = dataset.classes.size();
  for (std::size_t first = 0; first < outputs.size(); first += classes) {
    const std::span<float> row = outputs.subspan(first, classes);
    const float largest = std::ranges::max(row);
    double sum = 0;
    for (float& value : row) sum += value = std::exp(value - largest);
    for (float& value : row) value = static_cast<float>(value / sum);
  }
}

void check_file_options(const PredictionOptions& options) {
  const std::string ending = ending_of(options.path);
  if (ending != ".csv" && ending != ".tsv" && ending != ".parquet" && ending != ".npy") {
    throw ConfigError({options.path.string()}, "the name does not say which format to write",
                      "end --out in .csv, .tsv, .parquet or .npy");
  }
  if (options.formulas == Formulas::all_defused && ending == ".parquet") {
    throw ConfigError("--spreadsheet applies to text files only", "remove it, or end --out in .csv");
  }
}

bool is_matrix_file(const PredictionOptions& options) { return ending_of(options.path) == ".npy"; }

void guard_prediction_files(const PredictionOptions& options, std::span<const std::filesystem::path> inputs) {
  guard_output(options.path, inputs, [](std::string_view) { return true; });
  if (!is_matrix_file(options)) return;
  guard_output(ids_beside(options.path), inputs, [&](std::string_view start) {
    return std::filesystem::exists(options.path) &&
           std::ranges::any_of(std::array{"id\n", "id,type\n", "id,prediction\n", "id,prediction,type\n",
                                          "id,prediction,score"},
                               [&](const char* header) { return start.starts_with(header); });
  });
}

std::unique_ptr<TableWriter> open_prediction_table(const PredictionOptions& options) {
  if (options.take_rows) return std::make_unique<RowForwarder>(options);
  std::filesystem::path path = options.path;
  if (path.has_parent_path()) make_folder(path.parent_path());
  const std::string ending = ending_of(path);
  if (is_matrix_file(options)) path = ids_beside(path);
  return ending == ".parquet" ? write_parquet(path)
                              : write_delimited(path, ending == ".tsv" ? '\t' : ',', options.formulas);
}

PredictionFile::PredictionFile(const PredictionOptions& options, const Task& task, std::size_t rows)
    : options_(options), task_(task), table_(open_prediction_table(options)), unannounced_rows_(rows) {
  if (is_matrix_file(options)) matrix_.emplace(options.path);
}

void PredictionFile::add(std::vector<std::string> ids, Backend& backend, ConstMatrix matrix,
                         const std::string& type) {
  const std::size_t rows = matrix.rows;
  const std::size_t width = matrix.cols;
  std::vector<float> outputs = backend.download_all(matrix.data, matrix.size());
  if (const auto bad = std::ranges::find_if(outputs, [](float value) { return !std::isfinite(value); });
      bad != outputs.end()) {
    throw DataError(fmt::format("the model's output for '{}' is not finite",
                                ids[static_cast<std::size_t>(bad - outputs.begin()) / width]),
                    "look for a feature of it or its neighbours that is far larger than any in training");
  }
  if (matrix_ && unannounced_rows_ > 0)
    matrix_->write(format_npy_header("<f4", std::array{std::exchange(unannounced_rows_, 0), width}));
  std::vector<OutputColumn> columns = {{.name = "id", .texts = std::move(ids)}};
  OutputColumn probability = {"probability", OutputColumn::Kind::number};
  if (const Targets& targets = task_.dataset().targets;
      !options_.embeddings && targets.kind == LabelKind::number) {
    columns.push_back(amount_column(targets.scale, outputs, options_));
  } else if (!options_.embeddings) {
    const Decision& decision = options_.decision;
    decision.calibrate(outputs);
    std::vector<std::size_t> decided;
    for (std::size_t row = 0; row < rows && decision.threshold; ++row)
      decided.push_back(decision.predicted(std::span(outputs).subspan(2 * row, 2)));
    to_scores(task_.dataset(), outputs);
    for (std::size_t row = 0; row < rows && task_.problem() == Problem::two_classes; ++row)
      probability.numbers.push_back(outputs[2 * row + decision.positive]);
    for (OutputColumn& column : prediction_columns(task_.dataset(), outputs, decided, options_))
      columns.push_back(std::move(column));
  } else if (!matrix_) {
    columns.push_back({"embedding", OutputColumn::Kind::vector, width, {}, {outputs.begin(), outputs.end()}});
  }
  if (!type.empty()) columns.push_back({.name = "type", .texts = std::vector(rows, type)});
  if (!probability.numbers.empty()) columns.push_back(std::move(probability));
  table_->add(columns);
  if (matrix_) matrix_->write(bytes_of<float>(outputs));
}

void PredictionFile::commit() {
  task_.check_files_unchanged();
  if (matrix_) matrix_->commit();
  table_->commit();
}

std::vector<std::size_t> predicted_types(const Task& task) {
  std::vector<std::size_t> types = {task.dataset().labelled_type};
  for (const std::size_t type : task.shape().vector_types) {
    if (std::ranges::count(types, type) == 0) types.insert(types.end() - 1, type);
  }
  return types;
}

std::string write_node_outputs(const Task& task, Predictor& predictor, std::span<const NodeRun> runs,
                               const PredictionOptions& options) {
  const Dataset& dataset = task.dataset();
  const std::vector<NodeType>& all = dataset.graph.types();
  std::size_t count = 0;
  for (const NodeRun& run : runs) count += run.nodes.size();
  PredictionFile file(options, task, count);
  for (const NodeRun& run : runs) {
    const ModelOutput output = options.embeddings ? ModelOutput::embeddings : ModelOutput::scores;
    predictor.node_outputs(run.type, run.nodes, output)->run([&](std::size_t first, ConstMatrix outputs) {
      std::vector<std::string> ids;
      for (const NodeId node : std::span(run.nodes).subspan(first, outputs.rows))
        ids.push_back(dataset.ids[run.type][node]);
      file.add(std::move(ids), predictor.backend(), outputs, all.size() > 1 ? all[run.type].name : "");
    });
  }
  file.commit();
  return fmt::format("the {} of {}", options.embeddings ? "embeddings" : "predictions",
                     counted(count, "node"));
}

std::string write_node_outputs(const Task& task, Predictor& predictor, const PredictionOptions& options) {
  std::vector<NodeRun> runs;
  for (const std::size_t type : predicted_types(task)) {
    runs.push_back({type, std::vector<NodeId>(task.dataset().graph.types()[type].count)});
    std::iota(runs.back().nodes.begin(), runs.back().nodes.end(), 0);
  }
  return write_node_outputs(task, predictor, runs, options);
}

}  // namespace gnntrain
