// Ranks the items that each node's rows will name next.
#include <fmt/format.h>

#include <algorithm>
#include <any>
#include <cmath>
#include <set>
#include <utility>

#include "base/number_text.h"
#include "task/example_file.h"
#include "task/naive.h"
#include "task/pair_file.h"
#include "task/timed/pair_batches.h"
#include "task/timed/timed_task.h"

namespace gnntrain {

namespace {

constexpr std::size_t kFewPopular = 64;
constexpr std::size_t kManyPopular = 1024;
constexpr std::uint64_t kUsualCutoff = 10;

struct RankedItem {
  NodeId item = 0;
  float logit = 0;
};

void check_ranking_options(const PredictionOptions& options) {
  if (options.all_scores || is_matrix_file(options))
    throw ConfigError("--scores and .npy files are for classes, and this model ranks items",
                      "use --top-k, and end --out in .csv, .tsv or .parquet");
}

// Those that a naive rule lists before the popular items.
enum class OwnItems { none, latest, most_frequent };

// Of a ranked list, at one cutoff.
double score_list(std::span<const RankedItem> ranked, std::span<const NodeId> truth, Metric metric) {
  double hits = 0;
  double precisions = 0;
  for (std::size_t at = 0; at < std::min<std::size_t>(ranked.size(), metric.cutoff); ++at) {
    if (std::ranges::binary_search(truth, ranked[at].item))
      precisions += ++hits / static_cast<double>(at + 1);
  }
  return metric.kind == Metric::map
             ? precisions / static_cast<double>(std::min<std::size_t>(metric.cutoff, truth.size()))
             : hits / static_cast<double>(truth.size());
}

// The mean cross-entropy of the candidates.
double loss_of_list(std::span<const RankedItem> ranked, std::span<const NodeId> truth) {
  double loss = 0;
  for (const auto& [item, logit] : ranked) {
    loss += soft_plus(std::ranges::binary_search(truth, item) ? -logit : logit) /
            static_cast<double>(ranked.size());
  }
  return loss;
}

class RankingTask final : public TimedTask {
 public:
  RankingTask(const TaskRequest& request, Dataset imported, std::size_t item_type)
      : TimedTask(request, std::move(imported), {item_type}),
        popular_count_(
            request.config.candidates.value_or(share_reached({}) >= 0.2 ? kFewPopular : kManyPopular)),
        lists_{&forecast(), popular_at(examples().times),
               request.model.history ? Candidates::kFigures : Candidates::kFiguresWithoutHistory,
               std::max<std::size_t>(popular_count_ / kFewPopular, 1), seed()} {
    constexpr std::size_t kStride = 16;
    HeadRows rows = {.nodes = {{}, {}}};
    Candidates candidates(dataset(), forecast().window());
    for (const NodeId example : training_sample(kSampledExamples)) {
      const NodeId owner = examples().nodes[0][example];
      const Time time = examples().times[example];
      const std::span<const NodeId> items = candidates.list(owner, time, lists_.popular.at(time));
      for (std::size_t at = 0; at < items.size() && at < kStride; ++at) {
        rows.times.push_back(time);
        rows.nodes[0].push_back(owner);
        rows.nodes[1].push_back(items[(example + at * items.size() / kStride) % items.size()]);
      }
    }
    fit_inputs(rows);
  }

  Problem problem() const override { return Problem::ranking; }
  Metric usual_metric() const override { return {Metric::map, kUsualCutoff}; }
  std::optional<PointwiseError> loss_error() const override { return PointwiseError::sigmoid; }

  std::vector<Metric> ranking_metrics() const override {
    const std::uint64_t given = config().metric ? config().metric->cutoff : 0;
    std::vector<Metric> metrics;
    for (const std::uint64_t cutoff : std::set{kUsualCutoff, given > 0 ? given : kUsualCutoff})
      metrics.insert(metrics.end(), {{Metric::map, cutoff}, {Metric::recall, cutoff}});
    return metrics;
  }

  ExampleTraits traits() const override {
    ExampleTraits traits = TimedTask::traits();
    traits.nodes = 1 + kTrainedPairs;
    traits.own_bytes = kTrainedPairs * (lists_.figures + 12) * sizeof(float);
    return traits;
  }

  DataCounts counts() const override {
    DataCounts data = TimedTask::counts();
    data.classes.reset();
    data.labels = counted(dataset().graph.types()[item_type()].count, "item") + " to rank";
    return data;
  }

  void settle(TaskConfig& task, ModelConfig& model, SamplerConfig& sampler) const override {
    TimedTask::settle(task, model, sampler);
    task.candidates = popular_count_;
  }

  ModelShape shape() const override {
    ModelShape shape = TimedTask::shape();
    shape.own.dense_width = lists_.figures;
    return shape;
  }

  Evaluator evaluator(Predictor& predictor, Split split, std::size_t /*kept_bytes*/) const override {
    return [this, &predictor, split] { return score(predictor, split); };
  }

  Baselines baselines(const Scores* /*val*/, const Scores* /*test*/, Metric metric) const override {
    const PopularItems popular =
        find_popular_items(dataset(), examples().times, window(), ranking_metrics().back().cutoff);
    return {{best_rule(
        {listing_rule("popularity in the last window", popular, OwnItems::none),
         listing_rule("a node's latest items, and then the popular ones", popular, OwnItems::latest),
         listing_rule("a node's most frequent items, and then the popular ones", popular,
                      OwnItems::most_frequent)},
        metric)}};
  }

  std::string predict(Predictor& predictor, const DataConfig& data,
                      const PredictionOptions& options) const override;
  Responder responder(Predictor& predictor, const DataConfig& data,
                      const PredictionOptions& options) const override;
  Subject subject(Predictor& predictor, const Query& query, const PredictionOptions& options) const override;

  void refresh(const TaskRequest& request) override {
    TimedTask::refresh(request);
    if (!request.predicts) return;
    if (!shown_events_) shown_events_.emplace(dataset());
    dataset().timed.events.items = shown_events_->items_left_in(dataset().graph);
  }

  void write_examples(ExampleFile& file) const override {
    std::vector<std::string> names = cell_names();
    names.emplace_back("label");
    file.start(names);
    std::vector<NodeId> truth;
    for (const Split side : {Split::train, Split::val, Split::test}) {
      for (const NodeId example : dataset().split.on(side)) {
        for (const NodeId item : truth_of(example, truth)) {
          std::vector<std::string> cells = cells_of(example);
          cells.push_back(dataset().ids[item_type()][item]);
          file.add(std::move(cells), side);
        }
      }
    }
  }

  void survey(Survey& survey) const override {
    TimedTask::survey(survey);
    survey.text += fmt::format(
        "In training, {:.0f}% of the true items are repeats, and {:.0f}% are among the candidates; see "
        "task.candidates.\n\n",
        100 * share_reached({}), 100 * share_reached(lists_.popular));
  }

 private:
  static constexpr std::size_t kSampledExamples = 512;

  std::size_t item_type() const { return dataset().timed.events.item_type; }
  std::size_t scored_at_once() const {
    return std::clamp<std::size_t>(32'768 / (popular_count_ + 1), 1, 256);
  }

  PopularItems popular_at(std::span<const Time> times) const {
    return find_popular_items(dataset(), times, forecast().window(), popular_count_);
  }

  std::span<const NodeId> truth_of(NodeId example, std::vector<NodeId>& items) const {
    forecast().list_items(examples().nodes[0][example], examples().times[example], items);
    return items;
  }

  // Of the true items of some training examples, by their nodes' own and by these.
  double share_reached(const PopularItems& popular) const {
    Candidates candidates(dataset(), forecast().window());
    std::vector<NodeId> truth;
    double reached = 0;
    double all = 0;
    for (const NodeId example : training_sample(kSampledExamples)) {
      const Time time = examples().times[example];
      all += static_cast<double>(truth_of(example, truth).size());
      for (const NodeId item :
           candidates.list(examples().nodes[0][example], time,
                           popular.empty() ? std::span<const NodeId>() : popular.at(time)))
        reached += std::ranges::binary_search(truth, item) ? 1 : 0;
    }
    return reached / std::max(all, 1.0);
  }

  NewBatchMaker new_maker(const TimedExamples& all, const ExampleSteps& steps) const override {
    return new_pair_maker(*this, inputs(), all, steps, lists_);
  }

  // Calls `consume(example, candidates)` for each, with the best first.
  void rank(Predictor& predictor, const TimedExamples& all, const ExampleSteps& steps,
            const Shortlists& lists, FunctionRef<void(NodeId, std::span<const RankedItem>)> consume) const {
    const auto offset = static_cast<float>(std::log(static_cast<double>(lists.boost)));
    std::vector<RankedItem> ranked;
    predictor.score_batches(
        ModelOutput::scores, steps.count(), new_pair_maker(*this, inputs(), all, steps, lists),
        [&](std::uint64_t step, const Batch& batch, ConstMatrix outputs) {
          const std::vector<float> logits = predictor.backend().download_all(outputs.data, outputs.size());
          if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); }))
            throw TrainingError(
                "the model's score for an item is not finite",
                "look for a feature that is far larger than any in training, or lower train.lr");
          const auto& [offsets, items] = std::any_cast<const ListedItems&>(batch.head_inputs);
          for (std::size_t at = 0; at < batch.examples; ++at) {
            ranked.clear();
            for (std::size_t row = offsets[at]; row < offsets[at + 1]; ++row)
              ranked.push_back({items[row], logits[row] - offset});
            std::ranges::stable_sort(ranked, std::greater(), &RankedItem::logit);
            consume(steps.of(step)[at], ranked);
          }
        });
  }

  // Appends the list's loss, and then its metrics.
  void add_figures(NodeId example, std::span<const RankedItem> ranked, std::vector<double>& figures) const {
    std::vector<NodeId> truth;
    figures.push_back(loss_of_list(ranked, truth_of(example, truth)));
    for (const Metric metric : ranking_metrics()) figures.push_back(score_list(ranked, truth, metric));
  }

  Scores scores_of(Split split, std::span<const double> figures) const {
    const std::vector<Metric> metrics = ranking_metrics();
    const std::vector<Lot> lots = lots_of(dataset().split.on(split));
    std::vector<LotQuotient> means(1 + metrics.size());
    for (std::size_t at = 0; at < figures.size(); ++at)
      means[at % means.size()].add(lot_at(lots, at / means.size()), figures[at]);
    Scores scores = {means[0].above() / means[0].below()};
    for (std::size_t at = 0; at < metrics.size(); ++at)
      scores.metrics.push_back(score_of(metrics[at], means[at + 1]));
    TimedFigures timed = {metrics[0]};
    for (const NodeId example : dataset().split.on(split)) {
      timed.values.push_back(static_cast<float>(figures[timed.times.size() * means.size() + 1]));
      timed.times.push_back(examples().times[example]);
    }
    scores.timed = std::make_shared<const TimedFigures>(std::move(timed));
    return scores;
  }

  Scores score(Predictor& predictor, Split split) const {
    std::vector<double> own;
    rank(predictor, examples(), ExampleSteps::held_out(*this, split, scored_at_once()), lists_,
         [&](NodeId example, std::span<const RankedItem> ranked) { add_figures(example, ranked, own); });
    return scores_of(split, ranks().concatenate<double>(own));
  }

  Baseline listing_rule(const char* name, const PopularItems& popular, OwnItems own) const {
    Baseline rule = {.name = name, .is_naive = true};
    Candidates candidates(dataset(), window());
    std::vector<RankedItem> ranked;
    for (const Split side : {Split::val, Split::test}) {
      std::vector<double> figures;
      for (const NodeId example : dataset().split.on(side)) {
        const Time time = examples().times[example];
        std::span<const NodeId> items = popular.at(time);
        if (own != OwnItems::none) items = candidates.list(examples().nodes[0][example], time, items);
        ranked.clear();
        for (std::size_t at = 0; at < items.size(); ++at)
          ranked.push_back({items[at], own == OwnItems::most_frequent ? candidates.occasions_of(at) : 0});
        std::ranges::stable_sort(ranked, std::greater(), &RankedItem::logit);
        ranked.resize(std::min<std::size_t>(ranked.size(), ranking_metrics().back().cutoff));
        add_figures(example, ranked, figures);
      }
      if (!figures.empty())
        (side == Split::val ? rule.val : rule.test).emplace(scores_of(side, figures)).loss = std::nan("");
    }
    return rule;
  }

  // `popular` has the examples' times.
  void rank_asked(Predictor& predictor, const Asked& asked, PopularItems popular,
                  FunctionRef<void(NodeId, std::span<const RankedItem>)> consume) const {
    const Shortlists lists = {&forecast(), std::move(popular), lists_.figures, lists_.boost, seed()};
    rank(predictor, asked.all, {.listed = asked.listed, .have_labels = false, .batch_size = scored_at_once()},
         lists, consume);
  }

  std::string write(Predictor& predictor, const Asked& asked, PopularItems popular,
                    const PredictionOptions& options) const;

  std::size_t popular_count_;
  Shortlists lists_;
  std::optional<ShownEvents> shown_events_;
};

std::string RankingTask::write(Predictor& predictor, const Asked& asked, PopularItems popular,
                               const PredictionOptions& options) const {
  const std::size_t count = options.top_k.value_or(ranking_metrics().back().cutoff);
  PairFile file(options, dataset().ids[asked.all.types[0]], dataset().ids[item_type()],
                {.has_ranks = true, .has_chances = true});
  rank_asked(predictor, asked, std::move(popular), [&](NodeId example, std::span<const RankedItem> ranked) {
    for (std::size_t at = 0; at < std::min(count, ranked.size()); ++at)
      file.add(asked.all.nodes[0][example], ranked[at].item, ranked[at].logit, at + 1);
  });
  file.commit();
  return fmt::format("up to {} for each of {}", counted(count, "item"), counted(asked.listed.size(), "node"));
}

std::string RankingTask::predict(Predictor& predictor, const DataConfig& /*data*/,
                                 const PredictionOptions& options) const {
  check_ranking_options(options);
  const Asked asked = examples_to_predict(options);
  return write(predictor, asked, popular_at(asked.all.times), options);
}

// Finding the popular items reads every node's rows, so those of the last call are kept.
Responder RankingTask::responder(Predictor& predictor, const DataConfig& data,
                                 const PredictionOptions& options) const {
  check_ranking_options(options);
  return {id_columns(data),
          [find = finder(options)](const Query& query) {
            allow_only(query, {"at"});
            return find(query);
          },
          [this, &predictor, popular = PopularItems()](std::span<const Pick> picks,
                                                       const PredictionOptions& given) mutable {
            const Asked asked = examples_to_predict(picks);
            if (!std::ranges::all_of(asked.all.times, [&](Time time) { return popular.contains(time); }))
              popular = popular_at(asked.all.times);
            return write(predictor, asked, popular, given);
          },
          true};
}

// An item that is no candidate is never listed, which is the chance 0.
Subject RankingTask::subject(Predictor& predictor, const Query& query,
                             const PredictionOptions& options) const {
  allow_only(query, {"at", "target"});
  const Asked asked = examples_to_predict(std::array{finder(options)(query)});
  const auto ranking = [this, asked](Predictor& model) {
    std::vector<RankedItem> all;
    rank_asked(model, asked, popular_at(asked.all.times),
               [&](NodeId, std::span<const RankedItem> ranked) { all.assign(ranked.begin(), ranked.end()); });
    return all;
  };
  const std::vector<RankedItem> candidates = ranking(predictor);
  const NodeId item = query.target         ? index_nodes(*this, item_type()).find(*query.target)
                      : candidates.empty() ? kNoNode
                                           : candidates[0].item;
  if (std::ranges::count(candidates, item, &RankedItem::item) == 0)
    throw DataError(fmt::format("the model does not rank {} for {}",
                                query.target ? quote(*query.target) : "any item", quote(query.id)),
                    "it ranks a node's own earlier items and the popular ones; see task.candidates");
  Subject subject = subject_of(asked);
  subject.nodes.emplace_back(item_type(), item);
  subject.target = dataset().ids[item_type()][item];
  subject.outputs = [ranking, item](Predictor& model) {
    const std::vector<RankedItem> all = ranking(model);
    const auto found = std::ranges::find(all, item, &RankedItem::item);
    return std::vector{found == all.end() ? 0 : chance_of(found->logit)};
  };
  return subject;
}

}  // namespace

std::unique_ptr<Task> make_ranking_task(const TaskRequest& request, Dataset dataset) {
  const std::size_t item_type = dataset.timed.events.item_type;
  return std::make_unique<RankingTask>(request, std::move(dataset), item_type);
}

}  // namespace gnntrain
