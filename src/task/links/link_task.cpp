#include "task/links/link_task.h"

#include <cmath>
#include <numeric>

#include "base/number_text.h"
#include "dataset/table_schema.h"
#include "table/edge_columns.h"
#include "task/links/link_baselines.h"
#include "task/links/link_batches.h"
#include "task/links/link_graph.h"
#include "task/links/link_model.h"
#include "task/links/link_predictions.h"
#include "task/links/link_record.h"
#include "task/links/link_scores.h"
#include "task/links/link_split.h"
#include "task/nodes/node_task.h"

namespace gnntrain {
namespace {

void configure_links(TaskConfig& task, DataConfig& data, ModelConfig& model) {
  // One table of edges is the target, whatever types its reverse and the foreign keys add.
  if (!task.target && data.edge_types) {
    const auto has_table = [](const auto& entry) { return !entry.second.path.empty(); };
    const auto own = std::ranges::find_if(*data.edge_types, has_table);
    if (std::ranges::count_if(*data.edge_types, has_table) == 1 &&
        (data.edge_types->size() > 1 || own->second.reverse))
      task.target = own->first;
  }
  // These two metrics compare the pairs of different sources, whose scores a softmax leaves free to differ.
  const bool compares_sources = task.metric == Metric::auc || task.metric == Metric::average_precision;
  if (!task.origin.has("loss")) task.loss = compares_sources ? Loss::bce : Loss::softmax;
  if (task.metric) check_metric(*task.metric, Problem::links, "task.metric", task.origin.of("metric"));
  task.links.cutoffs = with_cutoff_of(task.metric, task.links.cutoffs);
  // A config that names its model gets that model alone.
  if (!model.origin.has("overlap") && model.origin.has("type")) model.overlap = false;
}

std::vector<std::string> open_link_keys(const TaskConfig& task) {
  std::vector<std::string> keys = {"negatives", "negative_sampling"};
  std::erase_if(keys, [&](const std::string& key) { return task.origin.has(key); });
  return keys;
}

void keep_link_settings(TaskConfig& task, const TaskConfig& began) {
  LinkSettings& links = task.links;
  if (!task.metric) links.cutoffs = with_cutoff_of(began.metric, links.cutoffs);
  unless_set(task.origin, "negatives", links.negatives, began.links.negatives);
  unless_set(task.origin, "negative_sampling", links.negative_sampling, began.links.negative_sampling);
  links.are_negatives_settled = true;
}

void ask_for_links(TaskRequest& request) {
  DataRequest& data = request.data;
  const bool needs_rows = request.config.links.repeats || (data.split && data.split->per_source);
  data.use.links = needs_rows ? LinkUse::rows : LinkUse::edges;
  if (!request.model.has_only_vectors()) return;
  data.use.only_vectors = request.model.hidden;
  if (data.path) return;
  for (const auto& [name, section, config] : schema_of(data).nodes) {
    if (config->embedding.value_or(data.use.only_vectors) == data.use.only_vectors) continue;
    throw ConfigError(
        config->origin.of("embedding"),
        fmt::format("{}.embedding is {}, but the vectors of lightgcn are model.hidden wide, which is {}",
                    section, config->embedding.value_or(0), data.use.only_vectors),
        "make them equal, or remove this key");
  }
}

Dataset import_links(const TaskRequest& request) {
  DataRequest data = request.data;
  data.use.reads_sides = !request.predicts;
  return import_cached(data, request.check).dataset;
}

bool uses_overlap(const TaskRequest& request, const Links& links) {
  const bool is_possible = !links.interleaves_times() || request.predicts;
  if (is_possible || !request.model.overlap.value_or(false))
    return request.model.overlap.value_or(is_possible);
  throw ConfigError(request.model.origin.of("overlap"),
                    "model.overlap counts all training links, and some are later than held-out ones",
                    "set data.split.by to time, or model.overlap to false");
}

// New edges take the place of all three files of a split, unless those are named too.
void drop_files_of_split(std::vector<std::string>& overrides) {
  for (const std::string& given : std::vector(overrides)) {
    const std::string key = given.substr(0, given.find('='));
    if (!key.starts_with("data.edge") || !key.ends_with(".path")) continue;
    for (const char* side : {"val=", "test="}) {
      const std::string other = key.substr(0, key.rfind('.') + 1) + side;
      if (std::ranges::none_of(overrides, [&](const std::string& each) { return each.starts_with(other); }))
        overrides.push_back(other + "null");
    }
  }
}

bool check_link_options(const PredictionOptions& options, std::vector<std::string>& overrides) {
  if (options.all_scores)
    throw ConfigError("--scores is for classes, and this model predicts links", "use --top-k, or --pairs");
  if (is_matrix_file(options) && !options.embeddings)
    throw ConfigError({options.path.string()}, "a .npy file cannot hold pairs of ids",
                      "end --out in .csv, .tsv or .parquet, or add --embeddings");
  drop_files_of_split(overrides);
  return false;
}

}  // namespace

LinkTask::LinkTask(const TaskRequest& request)
    : Task(request, import_links(request)),
      links_(std::make_shared<const Links>(split_links(dataset(), request))),
      overlaps_(uses_overlap(request, links())),
      has_only_vectors_(request.model.has_only_vectors()),
      settings_(config().links) {
  // The counts know which targets are popular, so the vectors learn what else there is. With times, a
  // negative from the batch has neighbours of its own, and costs as much as any.
  const bool suits_batch = overlaps_ && (request.model.hops() == 0 || !links().has_times());
  const auto is_open = [&](const char* key) {
    return !settings_.are_negatives_settled && !config().origin.has(key);
  };
  if (is_open("negative_sampling") && suits_batch) settings_.negative_sampling = NegativeSampling::batch;
  if (is_open("negatives"))
    settings_.negatives = settings_.negative_sampling == NegativeSampling::batch ? 64 : 8;
  settings_.loss = config().loss == Loss::softmax ? LinkLoss::softmax : LinkLoss::bce;
  scoring_ = settings_;
  scoring_.cutoffs = with_cutoff_of(config().metric.value_or(LinkTask::usual_metric()), scoring_.cutoffs);
  // The counts say which target is the likelier, not how likely a pair is.
  if (overlaps_) scoring_.loss = LinkLoss::softmax;
}

LinkTask::LinkTask(const LinkTask& task, Dataset dataset)
    : Task(task, std::move(dataset)),
      links_(task.links_),
      overlaps_(task.overlaps_),
      settings_(task.settings_),
      scoring_(task.scoring_),
      is_for_test_(true) {}

std::unique_ptr<Task> LinkTask::as_the_test_sees_it() const {
  const std::optional<Graph>& graph = links().graph_of_test;
  if (!graph || is_for_test_) return nullptr;
  Dataset wider = dataset();
  wider.graph = *graph;
  return std::unique_ptr<Task>(new LinkTask(*this, std::move(wider)));
}

Metric LinkTask::usual_metric() const {
  if (links().is_benchmark()) return parse_metric(links().stored_metric).value();
  return links().interleaves_times() || config().links.cutoffs.empty() ? Metric::mrr
                                                                       : Metric(Metric::recall, 20);
}

void LinkTask::settle(TaskConfig& task, ModelConfig& model, SamplerConfig& /*sampler*/) const {
  task.links = settings_;
  task.links.cutoffs = scoring_.cutoffs;
  model.overlap = overlaps_;
}

ExampleTraits LinkTask::traits() const {
  return {.nodes = 2 + settings_.negatives,
          .repeat = false,
          .hide_edges = true,
          .have_times = links().has_times(),
          .have_own_graphs = links().interleaves_times()};
}

DataCounts LinkTask::counts() const {
  DataCounts data = Task::counts();
  data.edges = links().stored_edges;
  if (!links().is_within_type()) data.features += dataset().features[links().source_type].width();
  data.classes.reset();
  data.labels = counted(data.train + data.val + data.test, "link");
  return data;
}

std::vector<Metric> LinkTask::ranking_metrics() const {
  std::vector<Metric> metrics;
  for (const std::uint64_t cutoff : scoring_.cutoffs) {
    metrics.emplace_back(Metric::hits, cutoff);
    if (links().interleaves_times()) continue;
    metrics.emplace_back(Metric::recall, cutoff);
    metrics.emplace_back(Metric::ndcg, cutoff);
  }
  return metrics;
}

ModelShape LinkTask::shape() const {
  ModelShape shape = Task::shape();
  shape.add_head = add_link_head;
  shape.vector_types = {links().source_type, links().target_type};
  return shape;
}

std::optional<PointwiseError> LinkTask::loss_error() const {
  return settings_.loss == LinkLoss::bce ? std::optional(PointwiseError::sigmoid) : std::nullopt;
}

TrainingBatches LinkTask::training_batches(const Schedule& schedule, std::uint64_t /*first*/,
                                           std::uint64_t /*end*/) const {
  auto draw = [this, schedule, numbers = std::vector<std::uint32_t>()](std::uint64_t step,
                                                                       LinkExamples& examples) mutable {
    schedule.examples_of(step, numbers);
    draw_training_examples(links(), settings_, seed(), step, numbers, examples, ranks());
  };
  return {[this, draw](const Sampling& sampling, const FeatureGatherer& gatherer) {
    auto maker = std::make_unique<LinkBatchMaker>(*this, links(), draw, sampling, gatherer);
    if (has_only_vectors_) maker->allow_more_nodes();
    return maker;
  }};
}

void LinkTask::fit_statistics(Parameters& parameters) const {
  if (overlaps_) fit_counts(links(), seed(), parameters);
}

// Of equally good shares for the vectors, the smallest is taken. Without any, the scores never change.
Evaluator LinkTask::validator(Predictor& predictor, std::size_t kept_bytes) const {
  if (!overlaps_) return evaluator(predictor, Split::val, kept_bytes);
  const Metric metric = config().metric.value_or(usual_metric());
  return [this, metric, model = std::make_shared<LinkModel>(predictor, links(), Split::val),
          to_choose_by =
              std::make_shared<HeldOutLinks>(HeldOutLinks::to_choose_by(metric, links(), scoring_, seed())),
          held_out = std::make_shared<HeldOutLinks>(links(), Split::val, scoring_, seed()),
          of_counts = std::optional<Scores>()]() mutable {
    const std::unique_ptr<VectorRanker> ranker = model->ranker_of_all_shares();
    const std::vector<Scores> scores = to_choose_by->score(*ranker, ranks());
    if (!std::isfinite(scores.back().loss)) return scores.back();
    std::size_t best = 0;
    for (std::size_t variant = 1; variant < scores.size(); ++variant) {
      if (scores[variant].beats(scores[best], metric)) best = variant;
    }
    ranker->set_shares({model->choose_share(best)});
    if (best > 0) return held_out->score(*ranker, ranks())[0];
    if (!of_counts) of_counts = held_out->score(*model->ranker(), ranks())[0];
    return *of_counts;
  };
}

// Each link sees a graph of its own, so it goes through the pipeline as in training, in batches of as many
// rows.
Scores LinkTask::score_in_time(Predictor& predictor, Split split) const {
  const LinkSettings& settings = scoring_;
  const std::size_t size = divide_up(predictor.batch_size() * (2 + settings.negatives),
                                     (2 + settings.eval_negatives) * ranks().count());
  const Share own = ranks().share(count(split));
  const auto draw = [&](std::uint64_t step, LinkExamples& examples) {
    draw_held_out_examples(links(), settings, seed(), links().known, links().on(split),
                           own.first + step * size, std::min(size, own.count - step * size), examples);
  };
  const auto new_maker = [&](const Sampling& sampling, const FeatureGatherer& gatherer) {
    return std::make_unique<LinkBatchMaker>(*this, links(), draw, sampling, gatherer, true);
  };
  LinkTally tally(settings, ranks());
  LinkExamples examples;
  predictor.score_batches(ModelOutput::scores, divide_up(own.count, size), new_maker,
                          [&](std::uint64_t step, const Batch&, ConstMatrix scores) {
                            draw(step, examples);
                            tally.add(examples, predictor.backend().download_all(scores.data, scores.size()));
                          });
  return tally.finish();
}

Evaluator LinkTask::evaluator(Predictor& predictor, Split split, std::size_t /*kept_bytes*/) const {
  if (links().interleaves_times() && predictor.model().hops() > 0)
    return [this, &predictor, split] { return score_in_time(predictor, split); };
  return [this, model = std::make_shared<LinkModel>(predictor, links(), split),
          held_out = std::make_shared<HeldOutLinks>(links(), split, scoring_, seed())] {
    return held_out->score(*model->ranker(), ranks())[0];
  };
}

Baselines LinkTask::baselines(const Scores* /*val*/, const Scores* /*test*/, Metric /*metric*/) const {
  return link_baselines(links(), scoring_, seed(), ranks());
}

// The model has seen no labels, so they are read now, with their own split if they have one.
Probe LinkTask::probe(Predictor& predictor, Backend& strict, const DataConfig& data) const {
  TaskRequest request = {.data = {data, {.target_place = data.origin.of("node_types")}}, .seed = seed()};
  request.data.split.reset();
  const std::unique_ptr<Task> nodes = load_node_task(request);
  if (std::ranges::count(shape().vector_types, nodes->dataset().labelled_type) == 0)
    throw ConfigError(
        "the labelled nodes are at neither end of the links, so the model gives them no vectors",
        "leave out --probe");
  return nodes->probe(predictor, strict, data);
}

std::string LinkTask::predict(Predictor& predictor, const DataConfig& data,
                              const PredictionOptions& options) const {
  if (data.pairs && (options.top_k || options.embeddings))
    throw ConfigError("pairs to score are given, and so is --top-k or --embeddings", "ask for one at a time");
  if (options.embeddings) return write_node_outputs(*this, predictor, options);
  LinkModel model(predictor, links(), Split::train);
  const LinkLoss loss = scoring_.loss;
  if (!data.pairs) {
    std::vector<NodeId> sources(links().sources.count);
    std::iota(sources.begin(), sources.end(), 0);
    return write_recommendations(*model.ranker(), dataset(), links(), loss, sources, options);
  }
  const EdgeList pairs = read_pairs(data, dataset(), links());
  return write_pair_scores(*model.ranker(), dataset(), links(), loss, pairs, options);
}

Responder LinkTask::responder(Predictor& predictor, const DataConfig& data,
                              const PredictionOptions& options) const {
  if (data.pairs) throw ConfigError("pairs to score are given, and so is --ids", "ask for one at a time");
  if (options.embeddings) return node_responder(*this, predictor, data);
  Responder responder = link_responder(*this, predictor, links(), scoring_.loss);
  responder.id_columns = id_columns_of(data, links().sources.name);
  return responder;
}

Subject LinkTask::subject(Predictor& predictor, const Query& query,
                          const PredictionOptions& /*options*/) const {
  const Link link = link_to_explain(*this, predictor, links(), query);
  return {
      .nodes = {{links().source_type, link.source}, {links().target_type, link.target}},
      .outputs =
          [this, link](Predictor& model) {
            const float score =
                LinkModel(model, links(), Split::train).ranker()->score({1, {link.source}, {link.target}})[0];
            return std::vector{scoring_.loss == LinkLoss::bce ? chance_of(score) : score};
          },
      .target = dataset().ids[links().target_type][link.target]};
}

// Counting goes without the links whose edges are gone.
void LinkTask::refresh(const TaskRequest& request) {
  if (!request.predicts || !overlaps_) return;
  const Links& all = *all_links_;
  const auto has_edge = [](const Adjacency& adjacency, Link link) {
    return std::ranges::binary_search(adjacency.neighbors(link.target), link.source);
  };
  const Adjacency before = whole_graph_.adjacency(all.relation);
  const Adjacency now = dataset().graph.adjacency(all.relation);
  std::vector<std::size_t> kept;
  for (std::size_t at = 0; at < all.train.size(); ++at) {
    if (has_edge(now, all.train.pairs[at]) || !has_edge(before, all.train.pairs[at])) kept.push_back(at);
  }
  links_ = std::make_shared<const Links>(all.with_training(all.train.select(kept)));
}

void LinkTask::write_examples(ExampleFile& file) const {
  std::vector<std::string> names = {"source", "target"};
  const bool has_times = !links().train.times.empty();
  if (has_times) names.emplace_back("time");
  file.start(names);
  for (const Split side : {Split::train, Split::val, Split::test}) {
    const LinkList& list = links().on(side);
    for (std::size_t at = 0; at < list.size(); ++at) {
      std::vector cells = {dataset().ids[links().source_type][list.pairs[at].source],
                           dataset().ids[links().target_type][list.pairs[at].target]};
      if (has_times) cells.push_back(time_text(list.times[at], dataset().time_unit));
      file.add(std::move(cells), side);
    }
  }
}

void LinkTask::add_training_examples(TrainedOn& trained_on) const {
  add_training_links(dataset(), links(), trained_on);
}

Fingerprint LinkTask::fingerprint() const {
  Fingerprint parts = Task::fingerprint();
  parts["split"] = hash_all<Link, Link, Link, Time, Time>(
      links().train.pairs, links().val.pairs, links().test.pairs, links().val.times, links().test.times);
  return parts;
}

std::vector<MemoryPart> LinkTask::memory(const MemoryOutline& outline) const {
  const std::size_t held_out = count(Split::val) + count(Split::test);
  const bool has_own_rows = !dataset().graph.is_plain() || !links().undirected;
  const std::size_t layers =
      held_out == 0 || links().interleaves_times() ? 0 : outline.exact_bytes(std::nullopt, false);
  const std::size_t vectors = links().sources.count + (links().is_within_type() ? 0 : links().targets.count);
  return {
      {"links",
       links().train.bytes() + links().val.bytes() + links().test.bytes() +
           (has_own_rows ? links().known.bytes() + links().trained.bytes() : 0) +
           links().sources_by_id.bytes() + (links().is_within_type() ? 0 : links().targets_by_id.bytes()),
       "use fewer edges"},
      {"counting", overlaps_ || (outline.evaluates && !links().are_on_disk()) ? counting_bytes(links()) : 0,
       "use fewer edges"},
      {"held-out links",
       outline.evaluates
           ? std::max(count(Split::val), count(Split::test)) * (sizeof(Link) + 2 * sizeof(Ranked))
           : 0,
       "hold out fewer with data.split"},
      {"walks that validation keeps",
       overlaps_ && outline.evaluates
           ? std::min(Counter::kMostKeptBytes, std::min(count(Split::val), links().sources.count) *
                                                   links().targets.count * sizeof(Recommendation))
           : 0,
       "set model.overlap to false"},
      {"evaluation", layers == 0 ? 0 : layers + vectors * outline.vector_width * sizeof(float),
       "sample it with eval.fanout, or lower model.hidden"}};
}

extern const TaskKind links_task = {
    .types = {{"link_prediction", {config::Need::links, config::Need::nodes_or_links}}},
    .summary = "`link_prediction` learns which pairs of nodes an edge joins, and needs no labels.",
    .edges_are_examples = true,
    .own_key = [](const DataConfig& data) { return data.pairs ? "pairs" : nullptr; },
    .configure = configure_links,
    .choose_defaults = use_link_recipe,
    .open_keys = open_link_keys,
    .keep_settled = keep_link_settings,
    .ask_for_data = ask_for_links,
    .before_predicting = check_link_options,
    .load = [](const TaskRequest& request) -> std::unique_ptr<Task> {
      return std::make_unique<LinkTask>(request);
    }};

}  // namespace gnntrain
