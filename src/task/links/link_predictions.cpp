#include "task/links/link_predictions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/number_text.h"
#include "dataset/edge_table.h"
#include "dataset/table_schema.h"
#include "io/mappings.h"
#include "table/open_table.h"
#include "task/links/link_model.h"
#include "task/pair_file.h"

namespace gnntrain {
namespace {

constexpr std::size_t kPairsAtOnce = 65'536;

StringIndex index_of(const Dataset& dataset, std::size_t type) {
  StringIndex ids;
  for (NodeId node = 0; node < dataset.graph.types()[type].count; ++node) ids.add(dataset.ids[type][node]);
  return ids;
}

// Takes the names that the edge table's ends have, if the pairs' header has both.
void prefer_edge_columns(EdgeTableConfig& pairs, const DataConfig& data, const std::string& relation) {
  if (data.path || pairs.origin.has("source") || pairs.origin.has("target") || pairs.format.header == false)
    return;
  for (const TableSchema::Edges& edges : schema_of(data).edges) {
    const auto* source = std::get_if<std::string>(&edges.config->source);
    const auto* target = std::get_if<std::string>(&edges.config->target);
    if (edges.relation.name != relation || source == nullptr || target == nullptr) continue;
    const auto table =
        open_table(pairs, {"data.pairs", {}, [](std::span<const TextRow>) { return FirstRow::header; }});
    if (!table->find(*source) || !table->find(*target)) return;
    pairs.source = *source;
    pairs.target = *target;
  }
}

bool is_new(const Links& links, Link link) {
  return !links.is_loop(link) && (links.repeats || !links.known.has(link));
}

std::function<Pick(const Query&)> link_finder(const Task& task, const Links& links) {
  const auto sources = std::make_shared<IdIndex>(index_nodes(task, links.source_type));
  const auto targets =
      links.is_within_type() ? sources : std::make_shared<IdIndex>(index_nodes(task, links.target_type));
  return [sources, targets](const Query& query) {
    allow_only(query, {"target"});
    return Pick{.example = sources->find(query.id),
                .target = query.target ? std::optional(targets->find(*query.target)) : std::nullopt};
  };
}

}  // namespace

std::string write_recommendations(LinkRanker& ranker, const Dataset& dataset, const Links& links,
                                  LinkLoss loss, std::span<const NodeId> sources,
                                  const PredictionOptions& options) {
  PairFile file(options, dataset.ids[links.source_type], dataset.ids[links.target_type],
                {.has_ranks = true, .has_chances = loss == LinkLoss::bce});
  const std::size_t count = options.top_k.value_or(10);
  ranker.recommend(
      sources, count, [&](Link link) { return is_new(links, link); },
      [&](std::size_t, NodeId source, std::span<const Recommendation> best) {
        for (std::size_t at = 0; at < best.size(); ++at)
          file.add(source, best[at].target, best[at].score, at + 1);
      });
  file.commit();
  return fmt::format("up to {} for each of {}", counted(count, "recommendation"),
                     counted(sources.size(), "node"));
}

std::string write_pair_scores(LinkRanker& ranker, const Dataset& dataset, const Links& links, LinkLoss loss,
                              const EdgeList& pairs, const PredictionOptions& options) {
  PairFile file(options, dataset.ids[links.source_type], dataset.ids[links.target_type],
                {.has_chances = loss == LinkLoss::bce});
  for (std::size_t first = 0; first < pairs.sources.size(); first += kPairsAtOnce) {
    const std::size_t end = std::min(first + kPairsAtOnce, pairs.sources.size());
    const LinkExamples examples = {1,
                                   {pairs.sources.data() + first, pairs.sources.data() + end},
                                   {pairs.targets.data() + first, pairs.targets.data() + end}};
    const std::span<const float> scores = ranker.score(examples);
    for (std::size_t at = 0; at < scores.size(); ++at)
      file.add(examples.link(at).source, examples.link(at).target, scores[at]);
  }
  file.commit();
  return "the scores of " + counted(pairs.sources.size(), "pair");
}

Responder link_responder(const Task& task, Predictor& predictor, const Links& links, LinkLoss loss) {
  struct Loaded {
    Loaded(Predictor& predictor, const Links& links) : model(predictor, links, Split::train) {}

    LinkModel model;
    std::unique_ptr<LinkRanker> ranker = model.ranker();
  };
  const auto write = [&task, &links, loss, loaded = std::make_shared<Loaded>(predictor, links)](
                         std::span<const Pick> picks, const PredictionOptions& options) {
    if (!picks[0].target)
      return write_recommendations(*loaded->ranker, task.dataset(), links, loss, examples_of(picks), options);
    EdgeList pairs;
    for (const Pick& pick : picks) {
      pairs.sources.push_back(pick.example);
      pairs.targets.push_back(pick.target.value());
    }
    return write_pair_scores(*loaded->ranker, task.dataset(), links, loss, pairs, options);
  };
  return {.find = link_finder(task, links), .write = write, .ranks = true};
}

Link link_to_explain(const Task& task, Predictor& predictor, const Links& links, const Query& query) {
  Pick pick = link_finder(task, links)(query);
  if (!pick.target) {
    LinkModel(predictor, links, Split::train)
        .ranker()
        ->recommend(
            {&pick.example, 1}, 1, [&](Link link) { return is_new(links, link); },
            [&](std::size_t, NodeId, std::span<const Recommendation> best) {
              if (!best.empty()) pick.target = best[0].target;
            });
  }
  if (!pick.target)
    throw DataError(fmt::format("{} is linked to every target, so none is recommended", quote(query.id)),
                    "name one with --target");
  return {pick.example, *pick.target};
}

EdgeList read_pairs(const DataConfig& data, const Dataset& dataset, const Links& links) {
  EdgeTableConfig config = static_cast<const EdgeTableConfig&>(data.pairs.value());
  prefer_edge_columns(config, data, dataset.graph.relations()[links.relation].name);
  StringIndex sources = index_of(dataset, links.source_type);
  if (links.is_within_type()) return read_edge_table(config, sources, "data.pairs");
  StringIndex targets = index_of(dataset, links.target_type);
  return read_edge_table(config, {sources}, {targets}, "data.pairs");
}

}  // namespace gnntrain
