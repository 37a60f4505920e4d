#include "task/task_config.h"

#include <fmt/core.h>

#include <charconv>
#include <ranges>

#include "config/section.h"
#include "dataset/table_schema.h"
#include "task/kinds.h"
#include "task/task.h"

namespace gnntrain {

namespace {

void describe_links(config::Section& section, LinkSettings& links) {
  constexpr double kMostNegatives = 100'000;
  section.field("negatives", links.negatives)
      .at_least(1)
      .at_most(kMostNegatives)
      .default_text("64 from the batch, and otherwise 8")
      .needs(config::Need::links)
      .help(
          "For each link in training, how many other targets its source is paired with. None is linked to it "
          "in training.");
  section
      .choice("negative_sampling", links.negative_sampling,
              {{"uniform", NegativeSampling::uniform},
               {"degree", NegativeSampling::degree},
               {"batch", NegativeSampling::batch}})
      .default_text("batch with model.overlap, unless neighbours are drawn by time; otherwise uniform")
      .needs(config::Need::links)
      .help(
          "Whether those are drawn from all targets alike, in proportion to their training links, or from "
          "the batch's other links, which costs the least.");
  section.field("eval_negatives", links.eval_negatives)
      .at_least(1)
      .at_most(kMostNegatives)
      .needs(config::Need::links)
      .help(
          "How many targets each held-out link is ranked against, for `mrr` and `hits@K`; `auc` uses the "
          "first. They are drawn uniformly, are fixed by the seed, and are linked to the source on no side.");
  section.field("cutoffs", links.cutoffs)
      .at_least(1)
      .at_most(kMostCutoff)
      .needs(config::Need::links)
      .help(
          "The K of each `hits@K`, `recall@K` and `ndcg@K` that is reported. That of task.metric is added.");
  section.field("recall_sources", links.recall_sources)
      .at_least(1)
      .none_is("all")
      .needs(config::Need::links)
      .needs(config::Need::recall)
      .help(
          "`recall@K` ranks every target for a source, so it takes at most this many sources, which the seed "
          "picks.");
  section.field("repeats", links.repeats)
      .needs(config::Need::links)
      .help(
          "For links that are split by time: whether a pair that recurs is a link each time, is scored, and "
          "may be recommended again.");
}

bool has_type(const TaskKind& kind, std::string_view type) {
  return std::ranges::any_of(kind.types, [&](const auto& each) { return each.first == type; });
}

void choose_kind(TaskConfig& task, const DataConfig& data) {
  for (const TaskKind* kind : kTaskKinds) {
    if (!task.origin.has("type") && kind->own_key(data) != nullptr && kind->implied_type != nullptr)
      task.type = kind->implied_type(data);
  }
  for (const TaskKind* kind : kTaskKinds) {
    if (has_type(*kind, task.type) && kind->serves(data, task)) task.kind = kind;
  }
  for (const TaskKind* kind : kTaskKinds) {
    const char* key = kind->own_key(data);
    if (key == nullptr || kind == &kind_of(task)) continue;
    throw ConfigError(data.origin.of(key),
                      fmt::format("data.{} is set, but does not apply to {}", key, task.type),
                      fmt::format("remove it, or train with task.type {}",
                                  fmt::join(std::views::keys(kind->types), " or ")));
  }
}

// A saved config has `bce` whatever its task, if that had no other loss.
void check_loss(TaskConfig& task) {
  const bool regresses = task.meets(config::Need::regression);
  if (regresses && task.loss == Loss::bce) task.loss = Loss::mse;
  if (task.loss == Loss::softmax && !task.meets(config::Need::links))
    throw ConfigError(task.origin.of("loss"), "task.loss softmax applies to links only",
                      "remove it, or set task.type to link_prediction");
  if (task.loss >= Loss::mse && !regresses)
    throw ConfigError(task.origin.of("loss"), "task.loss mse, mae and huber apply to regression only",
                      "remove it, or set task.type to node_regression, row_regression or graph_regression");
}

void refuse_split_of_links(const TaskConfig& task, const DataConfig& data) {
  const bool has_links = task.meets(config::Need::links);
  if (!has_links && data.split && data.split->per_source)
    throw ConfigError(data.origin.of("split.per"), "data.split.per applies to links only", "remove it");
  if (data.path || !data.has_graph()) return;
  const TableSchema schema = schema_of(data);
  for (const TableSchema::Edges& edges : schema.edges) {
    const char* key = edges.config->split_key();
    const bool is_target = has_links && !edges.is_foreign_key &&
                           task.target.value_or(edges.relation.name) == edges.relation.name;
    if (key == nullptr || is_target) continue;
    throw ConfigError(edges.config->origin.of(key),
                      fmt::format("{}.{} splits links, but these edges are no table of links to predict",
                                  edges.section, key),
                      "remove it, or name them in task.target with task.type link_prediction");
  }
}

void refuse_unused_graph_columns(const TaskConfig& task, const DataConfig& data) {
  if (task.meets(config::Need::whole_graphs) || data.path || !data.has_graph()) return;
  const auto refuse = [](const auto& table) {
    if (!table.config->graph) return;
    throw ConfigError(table.config->origin.of("graph"),
                      fmt::format("{}.graph is set, but the examples are not whole graphs", table.section),
                      "remove it, or name the graphs' table in data.graphs");
  };
  const TableSchema schema = schema_of(data);
  std::ranges::for_each(schema.nodes, refuse);
  std::ranges::for_each(schema.edges, refuse);
}

void refuse_unused_node_times(const TaskConfig& task, const DataConfig& data) {
  if (task.meets(config::Need::times) || data.path || !data.has_graph()) return;
  for (const auto& [name, section, config] : schema_of(data).nodes) {
    if (!config->time) continue;
    throw ConfigError(
        config->origin.of("time"),
        fmt::format("{}.time is set, but {}", section,
                    task.meets(config::Need::links) ? "link prediction goes by the times of edges alone"
                                                    : "the examples have no times, and would see all rows"),
        task.meets(config::Need::links)
            ? "give the `time` to the edge type instead, or rank with data.forecast"
            : "give the labelled table or data.rows a `time`, or make the labels with data.forecast");
  }
}

}  // namespace

void ThresholdConfig::describe(config::Section& section) {
  section.shorthand("at");
  const auto parse = [](std::string_view text) {
    const ThresholdConfig given = {std::string(text)};
    return given.number() || text == "best_f1" ? given.at : std::nullopt;
  };
  section
      .custom("at", at, "a chance from 0 to 1, or best_f1", parse,
              [](const std::string& text) { return text; })
      .help("The chance itself, or `best_f1` for the one with the best F1 of the positive class.");
  section.field("precision", precision)
      .above(0)
      .at_most(1)
      .help("The lowest chance that has this precision.");
  section.field("recall", recall).above(0).at_most(1).help("The highest chance that has this recall.");
}

std::optional<double> ThresholdConfig::number() const {
  const std::string text = at.value_or("");
  double chance = -1;
  const bool is_whole =
      std::from_chars(text.data(), text.data() + text.size(), chance).ptr == text.data() + text.size();
  return is_whole && chance >= 0 && chance <= 1 ? std::optional(chance) : std::nullopt;
}

std::string ThresholdConfig::text() const {
  return at ? *at
            : fmt::format("{} {}", precision ? "precision" : "recall",
                          precision.value_or(recall.value_or(0)));
}

void TaskConfig::describe(config::Section& section) {
  section.help("What is learned.").origin(origin);
  std::vector<std::pair<std::string_view, std::string>> types;
  std::string summaries;
  for (const TaskKind* each : kTaskKinds) {
    for (const auto& [name, needs] : each->types) {
      if (std::ranges::count(std::views::keys(types), name) == 0) types.emplace_back(name, name);
    }
    if (*each->summary == 0) continue;
    summaries += fmt::format("{}{}", summaries.empty() ? "" : " ", each->summary);
  }
  section.choice("type", type, types).help(summaries);
  section.field("target", target)
      .none_is("auto")
      .needs(config::Need::nodes_or_links)
      .help(
          "The node type to predict for, or the edge type of the links. auto is the only one that could be.");
  section
      .custom(
          "metric", metric, "one of " + metric_names(),
          [](std::string_view name) {
            const std::optional<Metric> named = parse_metric(name);
            return named && named->is_of_decision() ? std::nullopt : named;
          },
          [](Metric each) { return name_of(each); })
      .none_is("auto")
      .help(
          "The validation figure that picks the best epoch. The earliest wins a tie. `auto` is `accuracy` "
          "for classes, `f1_micro` for multi-label, `rmse` for regression (`mae` with that loss), `map@10` "
          "for a ranking, `recall@20` for links (`mrr` where that is not measured, and OGB's own for its "
          "sets), and `auc` for rows or graphs "
          "of two classes. Where over 70% of training has one class, it is `auc` for two classes, and for "
          "more `loss`, or `f1_macro` with class weights. Where no label of several is on 30% of the nodes, "
          "it is `auc`.");

  section.choice("label_transform", log_labels, {{"none", false}, {"log", true}})
      .needs(config::Need::regression)
      .help(
          "For regression. With `log` the natural logarithm is learned and scored; predictions are in the "
          "label's own units.");
  section.field("positive_class", positive_class)
      .default_text(
          "the rarer in training; but 1, true or yes, unless the other has under a fifth and there are no "
          "groups; 1 in a forecast")
      .help(
          "Of two classes, the one to find: `probability`, the threshold and `average_precision` are for "
          "it.");
  section.section("threshold", threshold)
      .help(
          "For two classes: the chance from which the positive one is predicted, in place of one half. It is "
          "chosen on validation, saved, and used by `eval` and `predict`.");
  section.field("calibrate", calibrate)
      .needs(config::Need::classification)
      .help("Whether the chances are fitted on validation, so that they come true as often as they say.");
  section.entries("class_weights", class_weights)
      .none_is("balanced")
      .at_least(0)
      .at_most(1e9)
      .needs(config::Need::classification)
      .help(
          "What each class weighs in the training loss, such as `{fraud: 10}`; the others weigh 1. "
          "`balanced` "
          "makes the classes weigh the same in all. For multi-label, a weight is that of a label's ones "
          "against its zeros.");
  section
      .choice("loss", loss,
              {{"bce", Loss::bce},
               {"softmax", Loss::softmax},
               {"mse", Loss::mse},
               {"mae", Loss::mae},
               {"huber", Loss::huber}})
      .default_text("softmax for links, or bce if the metric is auc or average_precision; mse for regression")
      .help(
          "For links: cross-entropy of each pair by itself, or of the choice of a link's target from among "
          "its negatives. For regression: the squared error, which learns the mean; the absolute error, "
          "which learns the median; or `huber`, which is squared up to one deviation of the labels and "
          "absolute beyond.");
  section.field("candidates", candidates)
      .at_most(kMostCutoff)
      .none_is("auto")
      .needs(config::Need::ranking)
      .help(
          "How many of the lately most popular nodes a forecast ranks for everyone, beside a node's own. "
          "`auto` is 64 where a fifth of the true items are repeats, and otherwise 1024.");
  describe_links(section, links);
}

std::vector<std::uint64_t> with_cutoff_of(std::optional<Metric> metric, std::vector<std::uint64_t> cutoffs) {
  if (metric && metric->cutoff > 0) cutoffs.push_back(metric->cutoff);
  std::ranges::sort(cutoffs);
  cutoffs.erase(std::unique(cutoffs.begin(), cutoffs.end()), cutoffs.end());
  return cutoffs;
}

const TaskKind& kind_of(const TaskConfig& task) {
  if (task.kind != nullptr) return *task.kind;
  return **std::ranges::find_if(kTaskKinds, [&](const TaskKind* kind) { return has_type(*kind, task.type); });
}

bool TaskConfig::meets(config::Need need) const {
  return std::ranges::any_of(kind_of(*this).types, [&](const auto& each) {
    return each.first == type && std::ranges::count(each.second, need) > 0;
  });
}

void configure_task(TaskConfig& task, DataConfig& data, ModelConfig& model) {
  add_foreign_keys(data);
  choose_kind(task, data);
  check_loss(task);
  if (const auto& asked = task.threshold; asked && !!asked->at + !!asked->precision + !!asked->recall != 1)
    throw ConfigError(task.origin.of("threshold"), "task.threshold must say one thing",
                      "write a number, best_f1, {precision: 0.9} or {recall: 0.8}");
  if (model.type == ModelType::wide_deep && !task.meets(config::Need::wide_deep))
    throw ConfigError(model.origin.of("type"), "wide_deep is for rows",
                      "set data.rows, or choose another model");
  // `null` must not be read as `balanced`.
  if (!task.origin.has("class_weights")) task.class_weights.emplace();
  kind_of(task).configure(task, data, model);
  if (model.has_only_vectors() && !task.meets(config::Need::links))
    throw ConfigError(model.origin.of(model.type == ModelType::wide_deep ? "encoder" : "type"),
                      "lightgcn is for links", "set task.type to link_prediction, or choose another model");
  validate(data, kind_of(task).labels_nodes);
  refuse_unused_node_times(task, data);
  refuse_split_of_links(task, data);
  refuse_unused_graph_columns(task, data);
  const bool regresses = task.meets(config::Need::regression);
  if (!regresses && !task.meets(config::Need::classification)) return;
  if (task.metric && !applies(*task.metric, Problem::two_classes) && applies(*task.metric, Problem::links)) {
    throw ConfigError(task.origin.of("metric"),
                      fmt::format("task.metric names {}, which is for links", name_of(*task.metric)),
                      "choose another, or set task.type to link_prediction");
  }
  if (task.metric && regresses)
    check_metric(*task.metric, Problem::regression, "task.metric", task.origin.of("metric"));
  if (task.metric && !regresses && !applies(*task.metric, Problem::two_classes)) {
    throw ConfigError(
        task.origin.of("metric"),
        fmt::format("task.metric names {}, which is for regression", name_of(*task.metric)),
        "choose another, or set task.type to node_regression, row_regression or graph_regression");
  }
}

}  // namespace gnntrain
