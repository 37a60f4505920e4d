#include "cli/link_predictions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "io/mappings.h"
#include "report/number_text.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRowsAtOnce = 8192;

// Rows that start with a source, a target and their score.
class PairFile {
 public:
  PairFile(const Dataset& dataset, LinkLoss loss, const PredictionFileOptions& options,
           std::vector<OutputColumn> columns)
      : sources_(dataset.ids[dataset.links->source_type]),
        targets_(dataset.ids[dataset.links->target_type]),
        loss_(loss),
        table_(open_prediction_table(options)),
        columns_(std::move(columns)) {}

  void add(Link link, float score, std::optional<std::size_t> rank = {}) {
    if (!std::isfinite(score)) {
      throw DataError(
          fmt::format("the model's score for '{}' and '{}' is not finite", sources_[link.source],
                      targets_[link.target]),
          "look for a feature of them or their neighbours that is far larger than any in training");
    }
    if (columns_[0].rows() == kRowsAtOnce) flush();
    columns_[0].texts.push_back(sources_[link.source]);
    columns_[1].texts.push_back(targets_[link.target]);
    columns_[2].numbers.push_back(loss_ == LinkLoss::bce ? 1 / (1 + std::exp(-score)) : score);
    if (rank) columns_[3].numbers.push_back(static_cast<float>(*rank));
  }

  void commit() {
    flush();
    check_mapped_files();
    table_->commit();
  }

 private:
  void flush() {
    table_->add(columns_);
    for (OutputColumn& column : columns_) column = {column.name, column.kind};
  }

  const NodeIds& sources_;
  const NodeIds& targets_;
  LinkLoss loss_;
  std::unique_ptr<TableWriter> table_;
  std::vector<OutputColumn> columns_;
};

}  // namespace

std::string write_recommendations(LinkRanker& ranker, const Dataset& dataset, LinkLoss loss,
                                  const PredictionFileOptions& options) {
  const Links& links = *dataset.links;
  PairFile file(
      dataset, loss, options,
      {{"id"}, {"prediction"}, {"score", OutputColumn::Kind::number}, {"rank", OutputColumn::Kind::count}});
  std::vector<NodeId> sources(links.sources.count);
  std::iota(sources.begin(), sources.end(), 0);
  const auto is_new = [&](Link link) { return !links.is_loop(link) && !links.known.has(link); };
  ranker.recommend(sources, options.request.top_k, is_new,
                   [&](NodeId source, std::span<const Recommendation> best) {
                     for (std::size_t at = 0; at < best.size(); ++at)
                       file.add({source, best[at].target}, best[at].score, at + 1);
                   });
  file.commit();
  return fmt::format("up to {} for each of {}", counted(options.request.top_k, "recommendation"),
                     counted(sources.size(), "node"));
}

std::string write_pair_scores(LinkRanker& ranker, const Dataset& dataset, LinkLoss loss,
                              const EdgeList& pairs, const PredictionFileOptions& options) {
  PairFile file(dataset, loss, options, {{"source"}, {"target"}, {"score", OutputColumn::Kind::number}});
  for (std::size_t first = 0; first < pairs.sources.size(); first += kRowsAtOnce) {
    const std::size_t end = std::min(first + kRowsAtOnce, pairs.sources.size());
    const LinkExamples examples = {1,
                                   {pairs.sources.data() + first, pairs.sources.data() + end},
                                   {pairs.targets.data() + first, pairs.targets.data() + end}};
    const std::span<const float> scores = ranker.score(examples);
    for (std::size_t at = 0; at < scores.size(); ++at) file.add(examples.link(at), scores[at]);
  }
  file.commit();
  return "the scores of " + counted(pairs.sources.size(), "pair");
}

}  // namespace gnntrain
