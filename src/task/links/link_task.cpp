#include "task/links/link_task.h"

#include "base/number_text.h"
#include "table/edge_columns.h"
#include "task/links/link_batches.h"
#include "task/links/link_predictions.h"
#include "task/links/link_scores.h"
#include "task/links/link_split.h"
#include "task/nodes/node_task.h"

namespace gnntrain {
namespace {

LinkDecoder decoder_of(Predictor& predictor) {
  return {predictor.backend(), predictor.parameters(), predictor.model().score, predictor.model().hidden};
}

void configure_links(TaskConfig& task, DataConfig& data, ModelConfig& /*model*/) {
  if (data.split && data.split->index) {
    throw ConfigError(data.origin.of("split.index"),
                      "the data's own splits are of nodes, and link prediction splits the edges",
                      "set data.split.train and data.split.val instead");
  }
  // One table of edges is the target, whatever types its reverse and the foreign keys add.
  if (!task.target && data.edge_types) {
    const auto has_table = [](const auto& entry) { return !entry.second.path.empty(); };
    const auto own = std::ranges::find_if(*data.edge_types, has_table);
    if (std::ranges::count_if(*data.edge_types, has_table) == 1 &&
        (data.edge_types->size() > 1 || own->second.reverse))
      task.target = own->first;
  }
  task.links.loss = task.loss == Loss::softmax ? LinkLoss::softmax : LinkLoss::bce;
  const Metric metric = *(task.metric = task.metric.value_or(Metric::auc));
  check_metric(metric, Problem::links, "task.metric", task.origin.of("metric"));
  std::vector<std::uint64_t>& cutoffs = task.links.cutoffs;
  if (metric.cutoff > 0) cutoffs.push_back(metric.cutoff);
  std::ranges::sort(cutoffs);
  cutoffs.erase(std::unique(cutoffs.begin(), cutoffs.end()), cutoffs.end());
}

bool check_link_options(const PredictionOptions& options, std::vector<std::string>& /*overrides*/) {
  if (options.all_scores)
    throw ConfigError("--scores is for classes, and this model predicts links", "use --top-k, or --pairs");
  if (is_matrix_file(options) && !options.embeddings)
    throw ConfigError({options.path.string()}, "a .npy file cannot hold pairs of ids",
                      "end --out in .csv, .tsv or .parquet, or add --embeddings");
  return false;
}

}  // namespace

LinkTask::LinkTask(const TaskRequest& request)
    : Task(request, import_cached(request.data, request.check).dataset),
      links_(split_links(dataset(), request)) {}

ExampleTraits LinkTask::traits() const {
  return {.nodes = 2 + config().links.negatives,
          .repeat = false,
          .hide_edges = true,
          .have_times = links_.has_times(),
          .have_own_graphs = links_.interleaves_times()};
}

DataCounts LinkTask::counts() const {
  DataCounts data = Task::counts();
  data.edges = links_.stored_edges;
  if (!links_.is_within_type()) data.features += dataset().features[links_.source_type].width();
  data.classes.reset();
  data.labels = counted(data.train + data.val + data.test, "link");
  return data;
}

std::vector<Metric> LinkTask::ranking_metrics() const {
  std::vector<Metric> metrics;
  for (const std::uint64_t cutoff : config().links.cutoffs) {
    metrics.emplace_back(Metric::hits, cutoff);
    if (!links_.interleaves_times()) metrics.emplace_back(Metric::recall, cutoff);
  }
  return metrics;
}

ModelShape LinkTask::shape() const {
  ModelShape shape = Task::shape();
  shape.add_head = add_link_head;
  shape.vector_types = {links_.source_type, links_.target_type};
  return shape;
}

std::optional<PointwiseError> LinkTask::loss_error() const {
  return config().links.loss == LinkLoss::bce ? std::optional(PointwiseError::sigmoid) : std::nullopt;
}

TrainingBatches LinkTask::training_batches(const Schedule& schedule, std::uint64_t /*first*/,
                                           std::uint64_t /*end*/) const {
  auto draw = [this, schedule, numbers = std::vector<std::uint32_t>()](std::uint64_t step,
                                                                       LinkExamples& examples) mutable {
    schedule.examples_of(step, numbers);
    draw_training_examples(links_, config().links, seed(), step, numbers, examples);
  };
  return {[this, draw](const Sampling& sampling, const FeatureGatherer& gatherer) {
    return std::make_unique<LinkBatchMaker>(*this, links_, draw, sampling, gatherer);
  }};
}

std::unique_ptr<LinkRanker> LinkTask::make_ranker(Predictor& predictor, LinkDecoder& decoder) const {
  DeviceArray<float> sources = predictor.vectors_of(links_.source_type);
  return std::make_unique<VectorRanker>(predictor.backend(), decoder, predictor.model().hidden,
                                        std::move(sources),
                                        links_.is_within_type() ? DeviceArray<float>(predictor.backend())
                                                                : predictor.vectors_of(links_.target_type));
}

// Each link sees a graph of its own, so it goes through the pipeline as in training, in batches of as many
// rows.
Scores LinkTask::score_in_time(Predictor& predictor, Split split) const {
  const LinkSettings& settings = config().links;
  const std::size_t size = divide_up(predictor.batch_size() * (2 + settings.negatives),
                                     (2 + settings.eval_negatives) * ranks().count());
  const Share own = ranks().share(count(split));
  const auto draw = [&](std::uint64_t step, LinkExamples& examples) {
    draw_held_out_examples(links_, settings, seed(), links_.on(split), own.first + step * size,
                           std::min(size, own.count - step * size), examples);
  };
  const auto new_maker = [&](const Sampling& sampling, const FeatureGatherer& gatherer) {
    return std::make_unique<LinkBatchMaker>(*this, links_, draw, sampling, gatherer, true);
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
  if (links_.interleaves_times() && predictor.model().hops() > 0)
    return [this, &predictor, split] { return score_in_time(predictor, split); };
  return [this, &predictor, split, decoder = std::make_shared<LinkDecoder>(decoder_of(predictor))] {
    return score_links(*make_ranker(predictor, *decoder), links_, split, config().links, seed(), ranks());
  };
}

std::optional<Baseline> LinkTask::baseline() const {
  return popularity_baseline(links_, config().links, seed(), ranks());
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
  LinkDecoder decoder = decoder_of(predictor);
  const LinkLoss loss = config().links.loss;
  if (!data.pairs)
    return write_recommendations(*make_ranker(predictor, decoder), dataset(), links_, loss, options);
  const EdgeList pairs = read_pairs(data, dataset(), links_);
  return write_pair_scores(*make_ranker(predictor, decoder), dataset(), links_, loss, pairs, options);
}

void LinkTask::write_examples(ExampleFile& file) const {
  std::vector<std::string> names = {"source", "target"};
  if (links_.has_times()) names.emplace_back("time");
  file.start(names);
  for (const Split side : {Split::train, Split::val, Split::test}) {
    const LinkList& list = links_.on(side);
    for (std::size_t at = 0; at < list.size(); ++at) {
      std::vector cells = {dataset().ids[links_.source_type][list.pairs[at].source],
                           dataset().ids[links_.target_type][list.pairs[at].target]};
      if (links_.has_times()) cells.push_back(time_text(list.times[at], dataset().time_unit));
      file.add(std::move(cells), side);
    }
  }
}

void LinkTask::add_training_examples(TrainedOn& trained_on) const {
  const EdgeKeys key_of(dataset(), links_.relation);
  for (const Link link : links_.train.pairs) trained_on.keys.push_back(key_of(link.source, link.target));
}

Fingerprint LinkTask::fingerprint() const {
  Fingerprint parts = Task::fingerprint();
  parts["split"] = hash_all<Link, Link, Link, Time, Time>(
      links_.train.pairs, links_.val.pairs, links_.test.pairs, links_.val.times, links_.test.times);
  return parts;
}

std::vector<MemoryPart> LinkTask::memory(const MemoryOutline& outline) const {
  const std::size_t held_out = count(Split::val) + count(Split::test);
  const bool has_own_rows = !dataset().graph.is_plain() || !links_.undirected;
  const std::size_t layers =
      held_out == 0 || links_.interleaves_times() ? 0 : outline.exact_bytes(std::nullopt, false);
  const std::size_t vectors = links_.sources.count + (links_.is_within_type() ? 0 : links_.targets.count);
  return {{"links",
           (count(Split::train) + held_out) * (sizeof(Link) + (links_.has_times() ? sizeof(Time) : 0)) +
               (has_own_rows ? links_.known.bytes() + links_.trained.bytes() : 0) +
               links_.sources_by_id.bytes() + (links_.is_within_type() ? 0 : links_.targets_by_id.bytes()),
           "use fewer edges"},
          {"evaluation", layers == 0 ? 0 : layers + vectors * outline.vector_width * sizeof(float),
           "sample it with eval.fanout, or lower model.hidden"}};
}

extern const TaskKind links_task = {
    .types = {{"link_prediction", {config::Need::links, config::Need::nodes_or_links}}},
    .summary = "`link_prediction` learns which pairs of nodes an edge joins, and needs no labels.",
    .own_key = [](const DataConfig& data) { return data.pairs ? "pairs" : nullptr; },
    .configure = configure_links,
    .before_predicting = check_link_options,
    .load = [](const TaskRequest& request) -> std::unique_ptr<Task> {
      return std::make_unique<LinkTask>(request);
    }};

}  // namespace gnntrain
