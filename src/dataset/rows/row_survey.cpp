#include "dataset/rows/row_survey.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/parallel.h"
#include "dataset/as_trained.h"
#include "dataset/column_cells.h"
#include "dataset/string_index.h"
#include "io/compression.h"
#include "io/file.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostClasses = 10'000;

// Chan, Golub and LeVeque's pairwise update.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void add(const Moments& more) {
    if (more.count == 0) return;
    const double gap = more.mean - mean;
    const double share = more.count / (count + more.count);
    squares += more.squares + gap * gap * count * share;
    mean += gap * share;
    count += more.count;
  }

  double deviation() const {
    const double spread = count > 0 ? std::sqrt(squares / count) : 0;
    return spread > 1e-12 * std::abs(mean) ? spread : 1;
  }
};

bool has_words(const FeatureConfig& config) {
  return config.type == FeatureType::category || config.type == FeatureType::set;
}

// Of one piece, or of all so far.
struct Tally {
  explicit Tally(std::size_t features) : moments(features), words(features) {}

  void count_class(std::string_view name, double rows) {
    const std::uint32_t number = classes.add(name);
    class_counts.resize(classes.size());
    class_counts[number] += rows;
  }

  void add_labels(const RowChunk& chunk, bool log) {
    for (std::size_t row = 0; row < chunk.sides.size(); ++row) {
      if (chunk.sides[row] == Side::none) continue;
      const double weight = chunk.sides[row] == Side::train ? 1 : 0;
      if (!chunk.classes.empty()) {
        count_class(chunk.classes[row], weight);
        continue;
      }
      const double number = chunk.numbers[row];
      if (log && number <= 0)
        chunk.columns.label.value().refuse(chunk.block.first_row() + row,
                                           fmt::format("has {}, but task.label_transform is log", number),
                                           "make every label positive, or set task.label_transform to none");
      labels.add({weight, log ? std::log(number) : number});
    }
  }

  void add_features(const RowChunk& chunk) {
    std::vector<double> values(chunk.block.size());
    for (std::size_t at = 0; at < moments.size(); ++at) {
      const ColumnSource& source = chunk.columns.features[at];
      const FeatureConfig& config = source.column.config;
      if (config.buckets) continue;
      if (!has_words(config)) read_values(source, chunk.block, values);
      const auto cells =
          has_words(config) ? chunk.block.texts(source.column.index) : std::span<const std::string_view>();
      for (std::size_t row = 0; row < values.size(); ++row) {
        if (chunk.sides[row] != Side::train) continue;
        if (!cells.empty()) {
          for_each_word(cells[row], config, [&](std::string_view word) { words[at].add(word); });
        } else if (!std::isnan(values[row])) {
          moments[at].add({1, values[row]});
        }
      }
    }
  }

  void add(const Tally& more) {
    labels.add(more.labels);
    for (std::size_t at = 0; at < more.classes.size(); ++at)
      count_class(more.classes[at], more.class_counts[at]);
    for (std::size_t at = 0; at < moments.size(); ++at) {
      moments[at].add(more.moments[at]);
      for (std::size_t word = 0; word < more.words[at].size(); ++word) words[at].add(more.words[at][word]);
    }
  }

  std::vector<Moments> moments;    // For each feature,
  std::vector<StringIndex> words;  // as are these.
  Moments labels;
  StringIndex classes;
  std::vector<double> class_counts;
};

PartEncoding fit_part(const RowSource& source, std::size_t at, const Tally& tally) {
  const FeatureConfig& config = source.features()[at].config;
  const std::string& name = source.feature_names()[at];
  if (!has_words(config)) {
    const Moments& moments = tally.moments[at];
    Recipe recipe = {.kind = config.type == FeatureType::date ? PartKind::date : PartKind::number,
                     .columns = {name},
                     .log = config.transform == Transform::log,
                     .mean = {moments.mean},
                     .deviation = {moments.deviation()}};
    if (config.missing != Missing::error) recipe.fill = {config.missing == Missing::mean ? moments.mean : 0};
    return {recipe, 0, 1};
  }
  const bool is_set = config.type == FeatureType::set;
  Recipe recipe = {is_set ? PartKind::set : PartKind::category,
                   {name},
                   is_set ? config.separator : "",
                   sort_strings(tally.words[at]).strings,
                   config.buckets.value_or(0)};
  const std::size_t width = config.buckets.value_or(recipe.values.size());
  if (width == 0)
    throw DataError({source.path(0).string()},
                    fmt::format("column {} has no member in any training row", quote(name)),
                    "remove it from data.rows.features");
  return {std::move(recipe), 0, width, true};
}

TypeEncoding fit_features(const RowSource& source, const Tally& tally) {
  TypeEncoding rows;
  for (std::size_t at = 0; at < source.features().size(); ++at)
    rows.parts.push_back(fit_part(source, at, tally));
  std::size_t next = 0;
  for (const bool sparse : {false, true}) {
    for (PartEncoding& part : rows.parts) {
      if (part.sparse == sparse) part.first = std::exchange(next, next + part.width);
    }
  }
  if (next >= INT32_MAX)
    throw ConfigError(
        source.config().origin.of("features"),
        fmt::format("the columns have {} values and buckets in all, and the most is {}", next, INT32_MAX - 1),
        "give them fewer buckets");
  return rows;
}

void fit_labels(const RowSource& source, const DataUse& use, const Tally& tally, RowSurvey& survey) {
  Encoding& encoding = survey.encoding;
  if (use.numeric_labels) {
    encoding.classes = {std::visit([](const auto& label) { return fmt::format("{}", label); },
                                   source.config().label.value())};
    encoding.label_kind = LabelKind::number;
    encoding.scale = {use.log_labels, tally.labels.mean, tally.labels.deviation()};
    return;
  }
  SortedStrings sorted = sort_strings(tally.classes);
  if (sorted.strings.size() < 2)
    throw DataError({source.path(0).string()},
                    fmt::format("every row has the label {}", quote(sorted.strings.at(0))),
                    "check data.rows.label and data.rows.threshold");
  survey.class_counts.resize(sorted.ranks.size());
  for (std::size_t at = 0; at < sorted.ranks.size(); ++at)
    survey.class_counts[sorted.ranks[at]] = tally.class_counts[at];
  encoding.classes = std::move(sorted.strings);
}

std::uint64_t hash_files(const RowSource& source) {
  constexpr std::size_t kStep = std::size_t{4} << 20;
  std::vector<std::uint64_t> hashes(source.file_count());
  parallel_for(hashes.size(), [&](std::size_t file) {
    const SharedArray<char> bytes = read_unpacked(source.path(file));
    for (std::size_t first = 0; first < bytes.size(); first += kStep) {
      const std::string_view some = bytes_of<char>(bytes).substr(first, kStep);
      hashes[file] = XXH3_64bits_withSeed(some.data(), some.size(), hashes[file]);
      release_mapped_pages(some);
    }
  });
  return XXH3_64bits(hashes.data(), hashes.size() * sizeof(std::uint64_t));
}

Tally tally_piece(const RowSource& source, const DataUse& use, RowPiece& piece) {
  Tally tally(source.features().size());
  source.scan(piece, [&](const RowChunk& chunk) {
    for (const Side side : chunk.sides) ++piece.counts[static_cast<std::size_t>(side)];
    if (chunk.columns.label) tally.add_labels(chunk, use.log_labels);
    if (use.saved == nullptr && std::ranges::count(chunk.sides, Side::train) > 0) tally.add_features(chunk);
  });
  piece.counts[0] =
      piece.end - piece.first - piece.on(Side::train) - piece.on(Side::val) - piece.on(Side::test);
  return tally;
}

}  // namespace

RowSurvey survey_rows(const RowSource& source, const DataUse& use) {
  RowSurvey survey = {.pieces = source.cut(), .hash = hash_files(source)};
  Tally all(source.features().size());
  for (std::size_t first = 0; first < survey.pieces.size(); first += 2 * thread_budget()) {
    std::vector<std::optional<Tally>> tallies(std::min(2 * thread_budget(), survey.pieces.size() - first));
    parallel_for(tallies.size(),
                 [&](std::size_t at) { tallies[at] = tally_piece(source, use, survey.pieces[first + at]); });
    for (const std::optional<Tally>& tally : tallies) all.add(tally.value());
    if (all.classes.size() > kMostClasses)
      throw DataError({source.path(0).string()},
                      fmt::format("the label has over {} different values", kMostClasses),
                      "set task.type to row_regression, or give data.rows.threshold");
  }
  if (use.saved != nullptr) {
    survey.encoding = *use.saved;
    const std::set<std::string_view> known(use.saved->classes.begin(), use.saved->classes.end());
    std::size_t at = 0;
    while (at < all.classes.size() && known.contains(all.classes[at])) ++at;
    if (at < all.classes.size()) warn_of_new_class(all.classes[at]);
    return survey;
  }
  if (std::ranges::none_of(survey.pieces, [](const RowPiece& piece) { return piece.on(Side::train) > 0; })) {
    throw DataError({source.path(0).string()}, "no row with a label is for training",
                    "check data.rows.label, and data.split.train");
  }
  survey.encoding.types.resize(1);
  survey.encoding.rows = fit_features(source, all);
  fit_labels(source, use, all, survey);
  return survey;
}

}  // namespace gnntrain
