#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "inspect/survey.h"
#include "report/number_text.h"

namespace gnntrain {

void survey_links(const Dataset& dataset, Survey& survey) {
  const Links& links = *dataset.links;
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
  for (const Side side : {Side::train, Side::val, Side::test}) {
    const LinkList& list = links.on(side);
    const auto cold = static_cast<std::size_t>(std::ranges::count_if(list.pairs, is_cold));
    rows[1].push_back(grouped(list.size()));
    rows[2].push_back(grouped(cold));
    if (links.has_times()) {
      rows[3].push_back(list.size() == 0 ? "" : std::to_string(std::ranges::min(list.times)));
      rows[4].push_back(list.size() == 0 ? "" : std::to_string(std::ranges::max(list.times)));
    }
    if (side == Side::test && 2 * cold > list.size()) {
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

}  // namespace gnntrain
