#include "task/calibration.h"

#include <algorithm>
#include <array>

#include "base/function_ref.h"
#include "task/label_scores.h"

namespace gnntrain {
namespace {

// A scale stays positive, so that no ranking changes.
constexpr double kLeastScale = 1e-2;
constexpr double kMostScale = 1e2;

// Where a rising function is 0, or else the nearer end. `at` gives its value and its slope.
double find_zero(double low, double high, double start, FunctionRef<std::array<double, 2>(double)> at) {
  constexpr double kCloseEnough = 1e-7;
  double place = start;
  for (int round = 0; round < 100 && high - low > kCloseEnough; ++round) {
    const auto [value, slope] = at(place);
    (value > 0 ? high : low) = place;
    const double next = place - value / slope;
    if (std::abs(next - place) < kCloseEnough) break;
    place = next > low && next < high ? next : (low + high) / 2;
  }
  return place;
}

// The labels are drawn a little towards one half, as Platt does, so that no chance becomes 0 or 1.
std::array<double, 2> fit_scale_and_shift(std::span<const Ranked> examples) {
  constexpr double kMostShift = 1e4;
  const auto positives = static_cast<double>(std::ranges::count(examples, true, &Ranked::positive));
  const double negatives = static_cast<double>(examples.size()) - positives;
  if (positives == 0 || negatives == 0) return {1, 0};
  double shift = 0;
  // The loss's gradient by the shift and by the scale, and then its three second derivatives.
  std::array<double, 5> sums = {};
  const auto by_scale = [&](double scale) {
    shift = find_zero(-kMostShift, kMostShift, shift, [&](double tried) {
      sums = {};
      for (const Ranked& example : examples) {
        const double logit = example.score;
        const double chance = chance_of(scale * logit + tried);
        const double error =
            chance - (example.positive ? (positives + 1) / (positives + 2) : 1 / (negatives + 2));
        const double weight = chance * (1 - chance);
        sums = {sums[0] + error, sums[1] + error * logit, sums[2] + weight, sums[3] + weight * logit,
                sums[4] + weight * logit * logit};
      }
      return std::array{sums[0], sums[2]};
    });
    return std::array{sums[1], sums[4] - sums[3] * sums[3] / sums[2]};
  };
  const double scale = find_zero(kLeastScale, kMostScale, 1, by_scale);
  by_scale(scale);
  return {scale, shift};
}

// The softmax of `scale` times the row plus `offsets`.
void find_chances(std::span<const float> row, std::span<const double> offsets, double scale,
                  std::vector<double>& chances) {
  chances.assign(row.begin(), row.end());
  for (std::size_t at = 0; at < offsets.size(); ++at) chances[at] += offsets[at];
  const double largest = std::ranges::max(chances);
  double sum = 0;
  for (double& chance : chances) sum += chance = std::exp(scale * (chance - largest));
  for (double& chance : chances) chance /= sum;
}

double fit_temperature(const Scored& val, std::span<const double> offsets) {
  std::vector<double> chances;
  return find_zero(kLeastScale, kMostScale, 1, [&](double scale) {
    std::array<double, 2> sums = {};
    for (std::size_t row = 0; row < val.answers.labels.size(); ++row) {
      const auto label = static_cast<std::size_t>(val.answers.labels[row]);
      if (label >= offsets.size()) continue;
      const std::span<const float> outputs = val.outputs_of(row);
      find_chances(outputs, offsets, scale, chances);
      double mean = 0;
      double square = 0;
      for (std::size_t at = 0; at < chances.size(); ++at) {
        const double lead = outputs[at] + offsets[at] - outputs[label] - offsets[label];
        mean += chances[at] * lead;
        square += chances[at] * lead * lead;
      }
      sums = {sums[0] + mean, sums[1] + square - mean * mean};
    }
    return sums;
  });
}

// Of the positive class, or of one of several labels where it is known.
std::vector<Ranked> logits_of(const Scored& scored, std::size_t column) {
  const Answers& answers = scored.answers;
  std::vector<Ranked> examples;
  for (std::size_t row = 0; row < answers.labels.size(); ++row) {
    if (answers.labels[row] < 2)
      examples.push_back(ranked(answers.labels[row], scored.outputs_of(row), column));
  }
  for (std::size_t at = column; at < answers.targets.size(); at += answers.width) {
    if (answers.targets[at] >= 0) examples.push_back({scored.outputs[at], answers.targets[at] > 0});
  }
  return examples;
}

}  // namespace

void fit_calibration(const Scored& val, std::span<const float> class_weights, Decision& decision) {
  const Answers& answers = val.answers;
  decision.scales.resize(answers.width);
  decision.shifts.resize(answers.width);
  if (answers.problem == Problem::many_classes) {
    for (std::size_t at = 0; at < class_weights.size(); ++at)
      decision.shifts[at] = class_weights[at] > 0 ? -std::log(class_weights[at]) : 0;
    std::ranges::fill(decision.scales, fit_temperature(val, decision.shifts));
    for (double& shift : decision.shifts) shift *= decision.scales[0];
    return;
  }
  for (std::size_t column = 0; column < answers.width; ++column) {
    if (answers.problem == Problem::two_classes && column != answers.positive) continue;
    const auto [scale, shift] = fit_scale_and_shift(logits_of(val, column));
    decision.scales[column] = scale;
    decision.shifts[column] = shift;
    if (answers.problem == Problem::two_classes) decision.scales[1 - column] = scale;
  }
}

double cross_entropy(const Scored& scored) {
  const Answers& answers = scored.answers;
  double sum = 0;
  for (std::size_t row = 0; row < answers.size(); ++row) {
    const std::span<const float> outputs = scored.outputs_of(row);
    double own = 0;
    double known = 0;
    if (answers.problem == Problem::multi_label) {
      for (std::size_t at = 0; at < outputs.size(); ++at) {
        const float target = answers.targets[row * outputs.size() + at];
        own += target < 0 ? 0 : soft_plus(target > 0 ? -outputs[at] : outputs[at]);
        known += target < 0 ? 0 : 1;
      }
      sum += own / std::max(known, 1.0);
    } else {
      const double largest = std::ranges::max(outputs);
      for (const float output : outputs) own += std::exp(output - largest);
      sum += std::log(own) + largest - outputs[static_cast<std::size_t>(answers.labels[row])];
    }
  }
  return sum / static_cast<double>(answers.size());
}

std::vector<CalibrationBin> calibration_bins(const Scored& scored) {
  constexpr double kBins = 10;
  const Answers& answers = scored.answers;
  std::vector<CalibrationBin> bins(static_cast<std::size_t>(kBins));
  const auto add = [&](double chance, bool is_true) {
    if (std::isnan(chance)) return;
    CalibrationBin& bin = bins[static_cast<std::size_t>(std::min(chance * kBins, kBins - 1))];
    bin = {bin.count + 1, bin.chance + chance, bin.share + (is_true ? 1 : 0)};
  };
  std::vector<double> chances;
  for (std::size_t row = 0; row < answers.size() && answers.problem == Problem::many_classes; ++row) {
    find_chances(scored.outputs_of(row), {}, 1, chances);
    add(std::ranges::max(chances), scored.predictions[row] == answers.labels[row]);
  }
  for (std::size_t column = 0; column < answers.width && answers.problem != Problem::many_classes; ++column) {
    if (answers.problem == Problem::two_classes && column != answers.positive) continue;
    for (const Ranked& example : logits_of(scored, column))
      add(chance_of<double>(example.score), example.positive);
  }
  std::erase_if(bins, [](const CalibrationBin& bin) { return bin.count == 0; });
  for (CalibrationBin& bin : bins) bin = {bin.count, bin.chance / bin.count, bin.share / bin.count};
  return bins;
}

double calibration_error(std::span<const CalibrationBin> bins) {
  double sum = 0;
  double count = 0;
  for (const CalibrationBin& bin : bins) {
    sum += bin.count * std::abs(bin.chance - bin.share);
    count += bin.count;
  }
  return sum / count;
}

}  // namespace gnntrain
