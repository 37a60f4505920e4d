#include "task/rows/row_task.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/number_text.h"
#include "io/cell_text.h"
#include "task/label_scores.h"
#include "task/naive.h"
#include "task/rows/row_identity.h"

namespace gnntrain {
namespace {

void configure_rows(TaskConfig& task, DataConfig& data, ModelConfig& model) {
  if (!data.rows)
    throw ConfigError(task.origin.of("type"), "this task needs data.rows",
                      "name the rows' files and label there");
  if (model.origin.has("type") && model.type != ModelType::wide_deep) {
    if (data.rows->nodes.empty() || model.origin.has("encoder"))
      throw ConfigError(model.origin.of("type"), "the model for streamed rows is wide_deep",
                        "set model.type to that, and model.encoder to the layers for the graph");
    model.encoder = model.type;
  }
  fill_defaults(*data.rows);
  model.type = ModelType::wide_deep;
  const bool lacks_validation = !data.rows->train.empty() && data.rows->val.empty();
  if (lacks_validation && !data.split && task.is_fitted_on_validation())
    data.split = SplitConfig{.train = 0.8, .val = 0.2};
  if (data.split && data.rows->path.empty() &&
      (!lacks_validation || data.split->train + data.split->val < 1 - 1e-9))
    throw ConfigError(
        data.origin.of("split"), "data.split is set, but the rows have files for each side",
        "remove it; without data.rows.val, {train: 0.8, val: 0.2} divides the files of training");
  check_rows_config(task, data, model);
  if (data.split && (data.split->index || data.split->by == SplitBy::time))
    throw ConfigError(data.origin.of("split"), "rows without times can be split only at random",
                      "name their times in data.rows.time, or put the later rows in files of their own, as "
                      "data.rows.val and data.rows.test");
}

std::string prepare_rows(const TaskRequest& request) {
  const RowTask task(request);
  if (task.rows().cache_entry.empty()) return {};
  return fmt::format("The statistics of {} are in {}.\n", counted(task.count(Split::train), "training row"),
                     task.rows().cache_entry.string());
}

}  // namespace

void check_rows_config(const TaskConfig& task, const DataConfig& data, ModelConfig& model) {
  model.has_graph = !data.rows->nodes.empty();
  const auto refuse_if = [&](bool is_wrong, const char* key, const char* cause, const char* fix) {
    if (is_wrong) throw ConfigError(data.origin.of(key), cause, fix);
  };
  const RowsConfig& rows = data.rows.value();
  refuse_if(rows.threshold && task.meets(config::Need::regression), "rows.threshold",
            "data.rows.threshold makes classes, but the task is regression",
            "remove it, or set task.type to row_classification");
  refuse_if(data.has_graph() && rows.nodes.empty(), "rows",
            "there is a graph, but no column of the rows names its nodes",
            "set data.rows.nodes, as in {user_id: user}, or remove the graph");
  refuse_if(!data.has_graph() && !rows.nodes.empty(), "rows.nodes",
            "data.rows.nodes is set, but there is no graph", "list its edges in data.edge_types");
  refuse_if(data.split && rows.path.empty() && rows.time, "split",
            "data.split is set, but the rows have files for each side",
            "remove it, or put all files in data.rows.path");
  refuse_if(data.pca && !data.has_graph(), "pca",
            "data.pca applies to the features of nodes, and there are none", "remove it");
}

bool isolate_new_rows(const PredictionOptions& /*options*/, std::vector<std::string>& overrides) {
  for (std::string& given : overrides) {
    if (!given.starts_with("data.rows.path=") && !given.starts_with("data.rows.test=")) continue;
    given = "data.rows.path" + given.substr(given.find('='));
    for (const std::string key : {"data.rows.train=", "data.rows.val=", "data.rows.test="}) {
      if (std::ranges::none_of(overrides, [&](const std::string& each) { return each.starts_with(key); }))
        overrides.push_back(key + "null");
    }
    return true;
  }
  return false;
}

ExampleTraits RowTask::traits() const {
  // A row's words are listed for the deep part and the wide, forwards and backwards.
  return {.nodes = rows_.node_types.size(),
          .own_bytes = 5 * rows_.source.row_bytes(),
          .repeat = false,
          .hide_edges = true};
}

DataCounts RowTask::counts() const {
  DataCounts data = Task::counts();
  data.features = rows_.encoding().width();
  data.examples = counted(data.train + data.val + data.test, "row");
  return data;
}

// Rows in groups have map@12, and that of task.metric.
std::vector<Metric> RowTask::ranking_metrics() const {
  if (!rows_.source.config().group || problem() != Problem::two_classes) return {};
  std::set<Metric> metrics = {{Metric::map, 12}};
  if (const std::optional<Metric> own = config().metric; own && own->kind == Metric::map)
    metrics.insert(*own);
  return {metrics.begin(), metrics.end()};
}

ModelShape RowTask::shape() const {
  ModelShape shape = Task::shape();
  shape.add_head = add_wide_deep;
  shape.vector_types = rows_.node_types;
  shape.own = {rows_.dense_width(), rows_.is_set.size(), rows_.categories()};
  shape.allows_pushdown = false;
  return shape;
}

RowPlan RowTask::plan(Split split, std::uint64_t steps, std::optional<std::uint64_t> shuffle_seed) const {
  return {rows_.survey.pieces, split,           count(split),   steps, rows_.source.config().parts_per_chunk,
          shuffle_seed,        ranks().index(), ranks().count()};
}

TrainingBatches RowTask::training_batches(const Schedule& schedule, std::uint64_t first,
                                          std::uint64_t end) const {
  const auto stream = std::make_shared<RowStream>(
      rows_, plan(Split::train, schedule.steps_per_epoch(), schedule.seed()), first, end);
  return {[this, stream](const Sampling& sampling, const FeatureGatherer& gatherer) {
            return std::make_unique<RowBatchMaker>(rows_, stream, sampling, gatherer);
          },
          &stream->clock()};
}

void RowTask::infer(Predictor& predictor, Split split, std::span<const RowPiece> pieces,
                    FunctionRef<void(const Batch&, RowNotes&, ConstMatrix)> consume) const {
  constexpr std::size_t kBatchOfARank = 4096;
  RowPlan own_plan = plan(split, 0, std::nullopt);
  own_plan.pieces = pieces;
  own_plan.rows = 0;
  for (const RowPiece& piece : pieces) own_plan.rows += piece.on(split);
  const std::uint64_t steps = own_plan.steps_per_epoch =
      divide_up(own_plan.rows, kBatchOfARank * ranks().count());
  const auto stream = std::make_shared<RowStream>(rows_, own_plan, 0, steps);
  std::mutex mutex;
  std::map<std::uint64_t, RowNotes> notes;
  const auto keep = [&](std::uint64_t step, RowNotes own) {
    const std::lock_guard lock(mutex);
    notes[step] = std::move(own);
  };
  const auto new_maker = [&](const Sampling& sampling, const FeatureGatherer& gatherer) {
    return std::make_unique<RowBatchMaker>(rows_, stream, sampling, gatherer, keep);
  };
  predictor.score_batches(ModelOutput::head, steps, new_maker,
                          [&](std::uint64_t step, const Batch& batch, ConstMatrix outputs) {
                            std::unique_lock lock(mutex);
                            RowNotes own = std::move(notes.extract(step).mapped());
                            lock.unlock();
                            consume(batch, own, outputs);
                          });
}

// Over all rows together, wherever batches and ranks divide them.
Scores RowTask::score(Predictor& predictor, Split split) const {
  LabelTally tally(predictor.backend(), *this, divide_up(count(split), ranks().count()));
  RowNotes all;
  infer(predictor, split, rows_.survey.pieces,
        [&](const Batch& batch, const RowNotes& notes, ConstMatrix outputs) {
          tally.add(outputs, batch.buffer.device(batch.labels), batch.buffer.device(batch.targets));
          all.labels.insert(all.labels.end(), notes.labels.begin(), notes.labels.end());
          all.targets.insert(all.targets.end(), notes.targets.begin(), notes.targets.end());
          all.groups.insert(all.groups.end(), notes.groups.begin(), notes.groups.end());
          all.lots.insert(all.lots.end(), notes.lots.begin(), notes.lots.end());
        });
  Answers answers(*this);
  answers.labels = ranks().concatenate<std::int32_t>(all.labels);
  answers.targets = ranks().concatenate<float>(all.targets);
  answers.groups = ranks().concatenate<std::uint64_t>(all.groups);
  answers.group_metrics = ranking_metrics();
  answers.lots = if_enough(ranks().concatenate<Lot>(all.lots));
  all = {};
  return tally.finish(std::move(answers));
}

// The median is that of a few pieces, which are spread over the files.
std::vector<NaiveRule> RowTask::naive_rules() const {
  constexpr std::size_t kMostPieces = 4;
  const std::vector<RowPiece>& pieces = rows_.survey.pieces;
  std::vector<const RowPiece*> of_training;
  for (const RowPiece& piece : pieces) {
    if (problem() == Problem::regression && piece.on(Split::train) > 0) of_training.push_back(&piece);
  }
  std::vector<float> targets;
  for (std::size_t at = 0; at < of_training.size(); at += divide_up(of_training.size(), kMostPieces))
    std::ranges::copy(rows_.read(*of_training[at], Split::train).targets, std::back_inserter(targets));
  std::vector<NaiveRule> rules = constant_rules(*this, std::move(targets));
  rules.front() = constant_rules(*this, {}).front();
  return rules;
}

Split RowTask::side_to_predict() const {
  const Split split = count(Split::test) > 0 ? Split::test : Split::val;
  if (count(split) > 0) return split;
  throw ConfigError("this run has no held-out rows to predict for", "name some with data.rows.path=FILE");
}

Responder RowTask::responder(Predictor& predictor, const DataConfig& data,
                             const PredictionOptions& options) const {
  if (options.embeddings) return node_responder(*this, predictor, data);
  throw ConfigError("--ids looks examples up, and this model's rows are streamed",
                    "put the rows to score in a file, and name it with data.rows.path=FILE");
}

Subject RowTask::subject(Predictor& /*predictor*/, const Query& query,
                         const PredictionOptions& /*options*/) const {
  allow_only(query, {});
  const std::string& id = query.id;
  const Split split = side_to_predict();
  for (const RowPiece& piece : rows_.survey.pieces) {
    const EncodedRows rows = rows_.read(piece, split);
    const auto row = static_cast<std::size_t>(std::ranges::find(rows.ids, id) - rows.ids.begin());
    if (row == rows.ids.size()) continue;
    Subject subject = {.row = low_word(row)};
    for (std::size_t column = 0; column < rows_.node_types.size(); ++column) {
      if (const NodeId node = rows.nodes[row * rows_.node_types.size() + column]; node != kNoValue)
        subject.nodes.emplace_back(rows_.node_types[column], node);
    }
    subject.outputs = [this, split, &piece, id](Predictor& predictor) {
      std::vector<float> found;
      infer(predictor, split, {&piece, 1}, [&](const Batch&, const RowNotes& notes, ConstMatrix outputs) {
        const auto at = static_cast<std::size_t>(std::ranges::find(notes.ids, id) - notes.ids.begin());
        if (found.empty() && at < outputs.rows)
          found = predictor.backend().download_all(outputs.row(at), outputs.cols);
      });
      return found;
    };
    return subject;
  }
  throw DataError(
      fmt::format("no row that this run predicts for has the id {}", quote(id)),
      "give an id that `gnntrain predict` writes, or name the row's file with data.rows.path=FILE");
}

std::string RowTask::predict(Predictor& predictor, const DataConfig& /*data*/,
                             const PredictionOptions& options) const {
  if (options.embeddings) return write_node_outputs(*this, predictor, options);
  const Split split = side_to_predict();
  PredictionFile file(options, *this, count(split));
  infer(predictor, split, rows_.survey.pieces, [&](const Batch&, RowNotes& notes, ConstMatrix outputs) {
    file.add(std::move(notes.ids), predictor.backend(), outputs);
  });
  file.commit();
  return "the predictions of " + counted(count(split), "row");
}

void RowTask::write_examples(ExampleFile& file) const {
  std::vector<std::string> names = {"id"};
  for (const auto& [column, type] : rows_.source.config().nodes) names.push_back(column);
  names.emplace_back("label");
  file.start(names);
  for (const RowPiece& piece : rows_.survey.pieces) {
    rows_.source.scan(piece, [&](const RowChunk& chunk) {
      const RowBlock& block = chunk.block;
      for (std::size_t row = 0; row < block.size(); ++row) {
        if (chunk.sides[row] == Split::none) continue;
        std::vector cells = {chunk.columns.id ? std::string(block.texts(*chunk.columns.id)[row])
                                              : std::to_string(piece.rows_before + block.first_row() + row)};
        for (const std::size_t column : chunk.columns.nodes) cells.emplace_back(block.texts(column)[row]);
        cells.push_back(chunk.classes.empty()
                            ? fmt::format("{}", chunk.numbers[row])
                            : std::string(rows_.classes[rows_.classes.find(chunk.classes[row])]));
        file.add(std::move(cells), chunk.sides[row]);
      }
    });
  }
}

void RowTask::add_training_examples(TrainedOn& trained_on) const {
  add_training_rows(rows_, trained_on);
  trained_on.hidden_edges = rows_.hidden_edges;
}

DenseFeatures RowTask::own_features() const {
  const auto is_vector = [](const PartEncoding& part) { return part.recipe.kind == PartKind::vector; };
  if (std::ranges::none_of(rows_.encoding().parts, is_vector)) return {};
  for (const Split side : {Split::test, Split::val, Split::train}) {
    for (const RowPiece& piece : rows_.survey.pieces) {
      if (piece.on(side) > 0) return {rows_.dense_width(), rows_.read(piece, side).dense};
    }
  }
  return {};
}

Fingerprint RowTask::fingerprint() const {
  const RowsConfig& own = rows_.source.config();
  std::uint64_t hash =
      hash_bytes(encoding_json(rows_.survey.encoding), rows_.survey.hash + own.parts_per_chunk);
  for (const auto& [column, type] : own.nodes) hash = hash_bytes(type, hash_bytes(column, hash));
  for (const RowPiece& piece : rows_.survey.pieces)
    hash = hash_bytes(bytes_of<std::uint64_t>(piece.counts), hash);
  Fingerprint parts = Task::fingerprint();
  parts["rows"] = hash_bytes(bytes_of<double>(rows_.survey.class_counts), hash);
  return parts;
}

std::vector<std::string> RowTask::files() const {
  std::vector<std::string> all = Task::files();
  for (std::size_t file = 0; file < rows_.source.file_count(); ++file)
    all.push_back(rows_.source.path(file).string());
  return all;
}

void RowTask::check_files_unchanged() const {
  Task::check_files_unchanged();
  rows_.source.check_unchanged();
}

std::vector<MemoryPart> RowTask::memory(const MemoryOutline& outline) const {
  constexpr std::size_t kScoredBytes = 48;
  std::uint64_t largest = 0;
  for (const RowPiece& piece : rows_.survey.pieces) largest = std::max(largest, piece.on(Split::train));
  const std::uint64_t window = std::min(largest * rows_.source.config().parts_per_chunk,
                                        divide_up(count(Split::train), ranks().count()));
  const bool reads_ahead = thread_budget() > 1 && outline.examples > window;
  return {
      {"rows", (reads_ahead ? 2 : 1) * window * rows_.source.row_bytes(), "lower data.rows.shuffle_buffer"},
      {"evaluation", outline.evaluates ? std::max(count(Split::val), count(Split::test)) * kScoredBytes : 0,
       "hold out fewer rows"}};
}

extern const TaskKind rows_task = {
    .types = {{"row_classification",
               {config::Need::classification, config::Need::perceptron, config::Need::wide_deep}},
              {"row_regression",
               {config::Need::regression, config::Need::perceptron, config::Need::wide_deep}}},
    .summary = "`row_classification` and `row_regression` learn a class or a number for each of data.rows.",
    .streams = true,
    .own_key =
        [](const DataConfig& data) {
          return data.rows && !data.rows->time && !data.forecast ? "rows" : nullptr;
        },
    .implied_type = [](const DataConfig&) -> std::string_view { return "row_classification"; },
    .configure = configure_rows,
    .before_predicting = isolate_new_rows,
    .load = [](const TaskRequest& request) -> std::unique_ptr<Task> {
      return std::make_unique<RowTask>(request);
    },
    .prepare = prepare_rows};

}  // namespace gnntrain
