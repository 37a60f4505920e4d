#include "task/predictions.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"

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

}  // namespace

void to_scores(const Dataset& dataset, std::span<float> outputs) {
  if (const Targets& targets = dataset.targets; targets.kind != LabelKind::one_class) {
    for (float& value : outputs)
      value = targets.kind == LabelKind::number ? static_cast<float>(targets.scale.number_for(value))
                                                : 1 / (1 + std::exp(-value));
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

std::vector<OutputColumn> prediction_columns(const Dataset& dataset, std::span<const float> scores,
                                             const PredictionRequest& request) {
  if (dataset.targets.kind == LabelKind::number) {
    if (request.top_k > 1 || request.all_scores) {
      throw ConfigError("--top-k and --scores are for classes, and this model predicts a number",
                        "leave them out");
    }
    return {{.name = "prediction",
             .kind = OutputColumn::Kind::number,
             .numbers = {scores.begin(), scores.end()}}};
  }
  const bool lists_set = dataset.targets.kind == LabelKind::flags && request.top_k == 1;
  const std::size_t classes = dataset.classes.size();
  const std::size_t listed = std::min(request.top_k, classes);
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

}  // namespace gnntrain
