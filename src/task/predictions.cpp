#include "task/predictions.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gnntrain {

void to_scores(const Dataset& dataset, std::span<float> outputs) {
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
    for (std::size_t rank = 0; rank < listed; ++rank) {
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
