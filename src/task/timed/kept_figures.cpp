#include "task/timed/kept_figures.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "encode/ages.h"
#include "io/cell_text.h"

namespace gnntrain {

void KeptFigures::add(const std::vector<std::string>& names, const std::string& prefix) {
  for (const std::string& name : names) names_.push_back(prefix + name);
}

void KeptFigures::fit(std::size_t rows, Read read, HistoryEncoding& encoding) {
  std::vector<std::vector<double>> columns(names_.size());
  std::vector<double> figures(names_.size());
  for (std::size_t row = 0; row < rows; ++row) {
    read(row, figures.data());
    for (std::size_t at = 0; at < figures.size(); ++at) {
      if (std::isfinite(figures[at])) columns[at].push_back(squashed(figures[at]));
    }
  }
  std::set<std::uint64_t> seen;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const std::vector<double>& values = columns[at];
    const auto size = static_cast<double>(values.size());
    double mean = 0;
    double variance = 0;
    for (const double value : values) mean += value / size;
    for (const double value : values) variance += (value - mean) * (value - mean) / size;
    const bool varies = variance > 1e-12 * mean * mean && variance > 0;
    if (!varies || !seen.insert(XXH3_64bits(values.data(), values.size() * sizeof(double))).second) continue;
    kept_.push_back({at, mean, 1 / std::sqrt(variance)});
    encoding.names.push_back(names_[at]);
    encoding.mean.push_back(mean);
    encoding.deviation.push_back(std::sqrt(variance));
  }
}

void KeptFigures::find_saved(const HistoryEncoding& encoding) {
  auto place = names_.begin();
  for (std::size_t at = 0; at < encoding.names.size(); ++at) {
    place = std::find(place, names_.end(), encoding.names[at]);
    if (place == names_.end())
      throw DataError(fmt::format("the model was trained on the figure {}, which these data do not give",
                                  quote(encoding.names[at])),
                      "keep model.history and the edge types as they were in training");
    kept_.push_back(
        {static_cast<std::size_t>(place++ - names_.begin()), encoding.mean[at], 1 / encoding.deviation[at]});
  }
}

void KeptFigures::write(Read read, std::span<float> out) const {
  constexpr double kFarthest = 5;
  std::vector<double> figures(names_.size());
  for (std::size_t row = 0, next = 0; next < out.size(); ++row) {
    read(row, figures.data());
    for (const auto& [place, mean, scale] : kept_) {
      const double standard = std::clamp((squashed(figures[place]) - mean) * scale, -kFarthest, kFarthest);
      out[next++] = std::isfinite(figures[place]) ? static_cast<float>(standard) : 0;
    }
  }
}

}  // namespace gnntrain
