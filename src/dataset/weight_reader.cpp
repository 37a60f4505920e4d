#include "dataset/weight_reader.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>

#include "dataset/column_survey.h"

namespace gnntrain {
namespace {

DecimalMark find_mark(const Table& table, std::size_t column, const Readings::Column& reading) {
  ColumnSurvey survey;
  table.scan([&](const RowBlock& block) {
    for (std::size_t i = 0; i < block.size() && !survey.mark; ++i) {
      survey.add(block.texts(column)[i], block.first_row() + i, true);
    }
  });
  if (const auto mark = survey.mark ? survey.mark : reading.mark()) return reading.keep(*mark);
  const auto& doubt = survey.first_doubt;
  if (!doubt || (!table.suggests_decimal_comma() && doubt->text.find(',') == std::string::npos)) {
    return DecimalMark::point;
  }
  throw DataError(
      table.place(doubt->row),
      fmt::format("{} has {}, whose mark could start decimals or group thousands", table.describe(column),
                  quote(doubt->text)),
      "write the weights without a thousands mark, and one of them with other than three decimals");
}

}  // namespace

WeightReader::WeightReader(const Table& table, std::size_t column, const Readings::Column& reading)
    : table_(table), column_(column), mark_(find_mark(table, column, reading)) {}

void WeightReader::read(const RowBlock& block, std::span<float> weights) const {
  std::vector<double> values(block.size());
  const std::size_t numbers = block.numbers(column_, mark_, values);
  for (std::size_t i = 0; i < block.size(); ++i) {
    if (i == numbers || !(values[i] >= 0 && values[i] <= std::numeric_limits<float>::max())) {
      throw DataError(table_.place(block.first_row() + i),
                      fmt::format("{} has {}, which is no weight", table_.describe(column_),
                                  quote(block.texts(column_)[i])),
                      "give every edge a finite number that is not below 0");
    }
    weights[i] = static_cast<float>(values[i]);
  }
}

void WeightReader::finish(Array<float>& weights) const {
  if (weights.empty() || std::ranges::max(weights) > 0) return;
  spdlog::warn("{}: the weights in {} are all zero, so they are ignored", table_.file(),
               table_.describe(column_));
  weights = {};
}

}  // namespace gnntrain
