#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/number_text.h"
#include "table/edge_columns.h"
#include "task/links/link_examples.h"
#include "task/links/link_task.h"
#include "task/survey.h"
#include "task/task.h"

namespace gnntrain {

void survey_links(const Dataset& dataset, const Links& links, Survey& survey) {
  std::vector<bool> is_trained(links.targets.count);
  for (const Link& link : links.train.pairs) {
    is_trained[link.target] = true;
    if (links.undirected) is_trained[link.source] = true;
  }
  const auto is_cold = [&](Link link) {
    return links.trained.of(link.source).empty() || !is_trained[link.target];
  };
  std::vector<std::vector<std::string>> rows = {
      {links.undirected ? "undirected links" : "links", "train", "val", "test"},
      {"all"},
      {"with an end that no training link has"}};
  if (links.has_times()) rows.insert(rows.end(), {{"earliest"}, {"latest"}});
  for (const Split side : {Split::train, Split::val, Split::test}) {
    const LinkList& list = links.on(side);
    const auto cold = static_cast<std::size_t>(std::ranges::count_if(list.pairs, is_cold));
    rows[1].push_back(grouped(list.size()));
    rows[2].push_back(grouped(cold));
    if (links.has_times()) {
      rows[3].push_back(list.size() == 0 ? "" : time_text(std::ranges::min(list.times), dataset.time_unit));
      rows[4].push_back(list.size() == 0 ? "" : time_text(std::ranges::max(list.times), dataset.time_unit));
    }
    if (side == Split::test && 2 * cold > list.size()) {
      survey.warnings.push_back(fmt::format(
          "{} of {} have an end that no training link has, and learned vectors know nothing of those",
          grouped(cold), counted(list.size(), "test link")));
    }
  }
  survey.text +=
      "The edges above are those that pass messages, without the held-out links.\n\n" + text_table(rows);
  if (links.val.size() == 0)
    survey.warnings.emplace_back("there are no validation links, so the last epoch is kept");
  if (links.test.size() == 0) survey.warnings.emplace_back("there are no test links");
}

// A foreign key that is left among the features names the other end of its node's link.
Leaks find_link_leaks(const Dataset& dataset, const Links& links) {
  Leaks leaks = {
      "single columns that give a link away; edge types that repeat the links are hidden with them"};
  for (const bool is_of_sources : {true, false}) {
    const std::size_t type = is_of_sources ? links.source_type : links.target_type;
    LabelledSample sample;
    for (const std::size_t place : shuffled_places(links.train.size(), dataset.features[type].dense.width)) {
      const Link link = links.train.pairs[place];
      read_row(dataset.features[type], is_of_sources ? link.source : link.target, sample.rows.emplace_back());
      sample.labels.push_back(is_of_sources ? link.target : link.source);
    }
    report_giveaways(find_giveaways(sample, feature_groups(dataset.encoding.types[type])), "link",
                     leaks.found);
  }
  return leaks;
}

void warn_of_links(const Dataset& dataset, const Links& links, const LinkSettings& settings,
                   const ModelConfig& model, const Schedule& schedule) {
  const auto certain = std::ranges::upper_bound(settings.cutoffs, settings.eval_negatives);
  if (certain != settings.cutoffs.end() && !links.is_benchmark())
    spdlog::warn("hits@{} is always 1, since a link is ranked against only {}; raise task.eval_negatives",
                 *certain, counted(settings.eval_negatives, "negative"));
  std::size_t saturated = 0;
  for (NodeId source = 0; source < links.sources.count; ++source) {
    saturated +=
        !links.trained.of(source).empty() && count_unlinked(links, links.trained, source) == 0 ? 1 : 0;
  }
  if (saturated > 0)
    spdlog::warn("sources that are linked to every target train without negatives: {} of {}", saturated,
                 links.sources.count);
  if (model.hops() == 0) return;
  if (schedule.steps_per_epoch() <= 2) {
    spdlog::warn(
        "a batch hides its own links, and these are {} of the {} for training; lower train.batch_size",
        schedule.largest_batch(), links.train.size());
  }
  if (std::ranges::count(dataset.graph.relations(), links.source_type, &Relation::target_type) == 0) {
    spdlog::warn("no edge reaches a {}, so it hears from no other node; {}", links.sources.name,
                 kDirectionOfMessages);
  }
}

}  // namespace gnntrain
