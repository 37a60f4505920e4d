#include "dataset/stream/row_survey.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "base/warning_log.h"
#include "config/config.h"
#include "dataset/cache_folder.h"
#include "dataset/import.h"
#include "encode/column_transform.h"
#include "io/compression.h"
#include "io/file.h"
#include "io/pack_file.h"
#include "table/column_cells.h"
#include "table/string_index.h"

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

  double spread() const { return count > 0 ? std::sqrt(squares / count) : 0; }
};

// Of one piece, or of all so far.
struct Tally {
  explicit Tally(std::size_t features) : moments(features, {Moments()}), widths(features), words(features) {}

  void count_class(std::string_view name, double rows) {
    const std::uint32_t number = classes.add(name);
    class_counts.resize(classes.size());
    class_counts[number] += rows;
  }

  void add_labels(const RowChunk& chunk, bool log) {
    for (std::size_t row = 0; row < chunk.sides.size(); ++row) {
      if (chunk.sides[row] == Split::none) continue;
      const double weight = chunk.sides[row] == Split::train ? 1 : 0;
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
      if (config.type == FeatureType::vector) {
        add_vectors(chunk, at);
        continue;
      }
      if (!has_words(config.type)) read_values(source, chunk.block, values);
      const auto cells = has_words(config.type) ? chunk.block.texts(source.column.index)
                                                : std::span<const std::string_view>();
      for (std::size_t row = 0; row < values.size(); ++row) {
        if (chunk.sides[row] != Split::train) continue;
        if (!cells.empty()) {
          for_each_word(cells[row], config,
                        [&](std::string_view word) { words[at].add(word, chunk.block.first_row() + row); });
        } else if (!std::isnan(values[row])) {
          moments[at][0].add({1, values[row]});
        }
      }
    }
  }

  void add_vectors(const RowChunk& chunk, std::size_t at) {
    std::vector<double> list;
    for (std::size_t row = 0; row < chunk.sides.size(); ++row) {
      if (chunk.sides[row] != Split::train) continue;
      read_list(chunk.columns.features[at], chunk.block, row, widths[at], false, list);
      moments[at].resize(widths[at]);
      for (std::size_t each = 0; each < list.size(); ++each) {
        if (!std::isnan(list[each])) moments[at][each].add({1, list[each]});
      }
    }
  }

  // A list of another length than the first is refused, with its place, when its rows are read.
  void add(const Tally& more) {
    labels.add(more.labels);
    for (std::size_t at = 0; at < more.classes.size(); ++at)
      count_class(more.classes[at], more.class_counts[at]);
    for (std::size_t at = 0; at < moments.size(); ++at) {
      if (widths[at] == 0) widths[at] = more.widths[at];
      moments[at].resize(std::max<std::size_t>(widths[at], 1));
      for (std::size_t each = 0; each < std::min(moments[at].size(), more.moments[at].size()); ++each)
        moments[at][each].add(more.moments[at][each]);
      words[at].add(more.words[at]);
    }
  }

  // These three are by column.
  std::vector<std::vector<Moments>> moments;  // One, or one for each place in a vector.
  std::vector<std::size_t> widths;            // Of a vector, once one has been seen.
  std::vector<WordCounts> words;
  Moments labels;
  StringIndex classes;
  std::vector<double> class_counts;
};

PartEncoding fit_part(const RowSource& source, std::size_t at, const Tally& tally) {
  const FeatureConfig& config = source.features()[at].config;
  const std::string& name = source.feature_names()[at];
  const std::vector<Moments>& moments = tally.moments[at];
  PartEncoding part = {.width = 1, .sparse = has_words(config.type)};
  if (part.sparse) {
    part.recipe = word_recipe(config, name, tally.words[at].vocabulary(config.type).strings);
    part.width = config.buckets.value_or(part.recipe.values.size());
  } else if (config.type == FeatureType::vector) {
    std::vector<double> means(part.width = tally.widths[at]);
    for (std::size_t each = 0; each < means.size(); ++each) means[each] = moments[each].mean;
    part.recipe = vector_recipe(config, name, std::move(means));
  } else {
    part.recipe = number_recipe(config, name, moments[0].mean, moments[0].spread());
  }
  if (part.width > 0) return part;
  throw DataError(
      {source.path(0).string()},
      fmt::format("column {} has no {} in any training row", quote(name), part.sparse ? "member" : "value"),
      "remove it from data.rows.features");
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
    encoding.scale = {use.log_labels, tally.labels.mean,
                      usable_deviation(tally.labels.mean, tally.labels.spread())};
    return;
  }
  SortedStrings sorted = sort_values(tally.classes);
  if (sorted.strings.size() < 2)
    throw DataError({source.path(0).string()},
                    fmt::format("every row has the label {}", quote(sorted.strings.at(0))),
                    "check data.rows.label and data.rows.threshold");
  survey.class_counts.resize(sorted.strings.size());
  for (std::size_t at = 0; at < sorted.ranks.size(); ++at)
    survey.class_counts[sorted.ranks[at]] += tally.class_counts[at];
  const double rows = std::accumulate(survey.class_counts.begin(), survey.class_counts.end(), 0.0);
  const auto rarest = std::ranges::min_element(survey.class_counts);
  if (*rarest <= 1 && rows > 50 * static_cast<double>(sorted.strings.size())) {
    spdlog::warn(
        "{}: the class {} has at most one training row; if that holds totals or a note, leave it out with "
        "data.rows.unlabelled or data.rows.where",
        source.path(0).string(),
        quote(sorted.strings[static_cast<std::size_t>(rarest - survey.class_counts.begin())]));
  }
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
    for (const Split side : chunk.sides) ++piece.counts[static_cast<std::size_t>(side)];
    if (chunk.columns.label) tally.add_labels(chunk, use.log_labels);
    if (use.saved == nullptr && std::ranges::count(chunk.sides, Split::train) > 0) tally.add_features(chunk);
  });
  piece.counts[0] =
      piece.end - piece.first - piece.on(Split::train) - piece.on(Split::val) - piece.on(Split::test);
  return tally;
}

// As it was in training, so that the run's fingerprint is too.
Encoding as_fitted(const Encoding& saved) {
  return {.classes = saved.classes,
          .types = {{}},
          .label_kind = saved.label_kind,
          .scale = saved.scale,
          .own = saved.own,
          .format = saved.format};
}

// Empty where no training row has a known class.
std::vector<double> count_known_classes(const KnownValues& known, const Tally& all) {
  std::vector<double> counts;
  for (std::size_t at = 0; at < all.classes.size(); ++at) {
    const std::uint32_t own = known.find(all.classes[at]);
    if (own == StringIndex::kAbsent || all.class_counts[at] == 0) continue;
    counts.resize(known.size());
    counts[own] += all.class_counts[at];
  }
  return counts;
}

RowSurvey survey_rows(RowSource& source, const DataUse& use) {
  if (use.saved != nullptr) {
    source.type_features_as(*use.saved);
  } else {
    source.type_features();
  }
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
    survey.encoding = use.resumes ? as_fitted(*use.saved) : *use.saved;
    const KnownValues known(use.saved->classes);
    std::size_t at = 0;
    while (at < all.classes.size() && known.find(all.classes[at]) != StringIndex::kAbsent) ++at;
    if (at < all.classes.size()) warn_of_new_class(all.classes[at]);
    survey.class_counts = count_known_classes(known, all);
    return survey;
  }
  if (std::ranges::none_of(survey.pieces, [](const RowPiece& piece) { return piece.on(Split::train) > 0; })) {
    throw DataError({source.path(0).string()}, "no row with a label is for training",
                    "check data.rows.label, and data.split.train");
  }
  survey.encoding.types.resize(1);
  survey.encoding.own = std::make_shared<TypeEncoding>(fit_features(source, all));
  fit_labels(source, use, all, survey);
  return survey;
}

namespace fs = std::filesystem;

struct SurveyEntry {
  std::vector<InputStamp> stamps;
  RowSurvey survey;
  std::string encoding;  // With the readings.
  std::vector<std::string> warnings;
};

template <class Pack, class AnyEntry>
void pack_entry(Pack& pack, AnyEntry& entry) {
  const auto values = [&](auto&... each) { (pack.value(each), ...); };
  pack_stamps(pack, entry.stamps);
  auto& [pieces, encoding, class_counts, hash] = entry.survey;
  values(entry.encoding, class_counts, hash);
  pack.each(entry.warnings, values);
  pack.each(pieces, [&](auto& piece) {
    auto& [file, part, first, end, rows_before, counts, left_out] = piece;  // The last is set afterwards.
    values(file, part.first_row, part.rows, part.begin, part.end, first, end, rows_before, counts[0],
           counts[1], counts[2], counts[3]);
  });
}

// All that the survey depends on, beside what the files hold.
std::string settings_of(const RowSource& source, const DataRequest& data, std::uint64_t seed) {
  DataConfig own = {.split = data.split, .rows = data.rows};
  std::string text = config::to_yaml(std::move(own)) +
                     fmt::format("{} {} {} {}", source.divides_files() ? seed : 0, data.use.numeric_labels,
                                 data.use.log_labels, data.use.trains_on_all);
  for (std::size_t file = 0; file < source.file_count(); ++file) text += '\n' + source.path(file).string();
  return text;
}

std::optional<RowSurvey> read_entry(const CacheSlot& slot, RowSource& source) {
  if (std::error_code ignored; !fs::exists(slot.entry(), ignored)) return std::nullopt;
  try {
    PackReader pack(slot.entry(), true);
    SurveyEntry entry;
    pack_entry(pack, entry);
    if (!std::ranges::all_of(entry.stamps, &InputStamp::is_current)) return std::nullopt;
    entry.survey.encoding = parse_encoding(entry.encoding, slot.entry().string());
    source.type_features_as(entry.survey.encoding);
    entry.survey.encoding.readings.clear();
    for (const std::string& warning : entry.warnings) spdlog::warn("{}", warning);
    slot.mark_used();
    spdlog::info("the rows' statistics are from the cache in {}", slot.entry().parent_path().string());
    return std::move(entry.survey);
  } catch (const DataError& error) {
    spdlog::debug("{} is made again: {}", slot.entry().string(), error.what());
    return std::nullopt;
  }
}

SurveyEntry make_entry(RowSource& source, const DataUse& use) {
  const InputLog inputs;
  const WarningLog log;
  for (std::size_t file = 0; file < source.file_count(); ++file)
    InputLog::note(InputKind::file, source.path(file));
  SurveyEntry entry = {.survey = survey_rows(source, use)};
  entry.stamps = inputs.stamps();
  entry.warnings = log.warnings();
  Encoding encoding = entry.survey.encoding;
  encoding.readings = source.readings().choices();
  entry.encoding = encoding_json(encoding);
  return entry;
}

}  // namespace

RowSurvey survey_rows_cached(RowSource& source, const DataRequest& data, std::uint64_t seed,
                             fs::path& entry) {
  const std::optional<fs::path> root = cache_root(data);
  if (data.use.saved != nullptr) return survey_rows(source, data.use);
  std::optional<SurveyEntry> made;
  try {
    if (root) {
      CacheSlot slot(*root, settings_of(source, data, seed));
      entry = slot.entry();
      if (std::optional<RowSurvey> survey = read_entry(slot, source)) return *std::move(survey);
      slot.lock();
      if (std::optional<RowSurvey> survey = read_entry(slot, source)) return *std::move(survey);
      slot.remove_superseded();
      made = make_entry(source, data.use);
      PackWriter pack;
      pack_entry(pack, std::as_const(*made));
      pack.save(entry);
      slot.mark_used();
    }
  } catch (const ResourceError& error) {
    entry.clear();
    warn_of_unusable_cache(root.value(), error);
  }
  return made ? std::move(made->survey) : survey_rows(source, data.use);
}

}  // namespace gnntrain
