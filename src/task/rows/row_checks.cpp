#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <string>
#include <vector>

#include "base/number_text.h"
#include "base/parallel.h"
#include "dataset/stream/rows.h"
#include "task/rows/row_identity.h"
#include "task/rows/row_task.h"
#include "task/survey.h"

namespace gnntrain {
namespace {

constexpr std::array kSides = {Split::train, Split::val, Split::test};

// By side, and then by column of words: the rows whose category training did not see.
std::array<std::vector<std::size_t>, 3> count_unseen(const Rows& rows) {
  const std::size_t fields = rows.is_set.size();
  std::array<std::vector<std::size_t>, 3> unseen;
  unseen.fill(std::vector<std::size_t>(fields));
  std::mutex mutex;
  parallel_for(rows.survey.pieces.size() * kSides.size(), [&](std::size_t task) {
    const RowPiece& piece = rows.survey.pieces[task / kSides.size()];
    const std::size_t side = task % kSides.size();
    if (piece.on(kSides[side]) == 0) return;
    const EncodedRows some = rows.read(piece, kSides[side]);
    const std::lock_guard lock(mutex);
    for (std::size_t at = 0; at < some.words.size(); ++at)
      unseen[side][at % fields] += some.words[at] == kNoValue ? 1 : 0;
  });
  return unseen;
}

void read_values_of(const Rows& rows, const EncodedRows& some, std::size_t row,
                    std::vector<FeatureValue>& values) {
  const std::size_t width = rows.dense_width();
  for (std::size_t column = 0; column < width; ++column)
    values.push_back({column, some.dense[row * width + column]});
  for (std::size_t field = 0; field < rows.is_set.size(); ++field) {
    const std::uint32_t& word = some.words[row * rows.is_set.size() + field];
    for (const std::uint32_t each : rows.is_set[field]
                                        ? std::span(some.members).subspan(word + 1, some.members[word])
                                        : std::span(&word, 1)) {
      if (each != kNoValue) values.push_back({width + each, 1});
    }
  }
}

}  // namespace

void survey_streamed_rows(const Rows& rows, Survey& survey) {
  constexpr std::size_t kMostClassesListed = 20;
  std::vector<std::vector<std::string>> table = {{"rows", "train", "val", "test"}, {"all"}, {"pieces"}};
  for (const Split side : kSides) {
    table[1].push_back(grouped(rows.count(side)));
    table[2].push_back(grouped(static_cast<std::size_t>(std::ranges::count_if(
        rows.survey.pieces, [&](const RowPiece& piece) { return piece.on(side) > 0; }))));
  }
  for (std::size_t at = 0; at < std::min(rows.survey.class_counts.size(), kMostClassesListed); ++at)
    table.push_back({"class " + quote(rows.survey.encoding.classes[at]),
                     grouped_rounded(rows.survey.class_counts[at]), "", ""});
  survey.text += text_table(table);

  const std::array unseen = count_unseen(rows);
  const std::size_t held_out = rows.count(Split::val) + rows.count(Split::test);
  table = {{"column", "values", "mean", "deviation", "held-out rows with a new value"}};
  std::size_t field = 0;
  for (const auto& [recipe, first, width, sparse] : rows.encoding().parts) {
    const std::string& name = recipe.columns[0];
    if (recipe.kind == PartKind::vector) {
      table.push_back({name, counted(width, "number"), "", "", ""});
      continue;
    }
    if (!sparse) {
      table.push_back(
          {name, "", fmt::format("{:.4g}", recipe.mean[0]), fmt::format("{:.4g}", recipe.deviation[0]), ""});
      continue;
    }
    const std::size_t strangers = unseen[1][field] + unseen[2][field];
    table.push_back({name, recipe.buckets > 0 ? counted(width, "bucket") : grouped(width), "", "",
                     recipe.buckets > 0 || rows.is_set[field] ? "" : grouped(strangers)});
    if (2 * strangers > held_out)
      survey.warnings.push_back(
          fmt::format("most held-out rows have a value of {} that training does not; if it is an id of the "
                      "row or a time, leave it out",
                      quote(name)));
    ++field;
  }
  survey.text += text_table(table);
}

Leaks find_row_leaks(const Rows& rows) {
  const std::vector<std::size_t> places = shuffled_places(rows.count(Split::train), rows.dense_width());
  LabelledSample sample = {std::vector<std::vector<FeatureValue>>(places.size()),
                           std::vector<double>(places.size()),
                           rows.survey.encoding.label_kind == LabelKind::number};
  std::size_t first = 0;
  for (const RowPiece& piece : rows.survey.pieces) {
    if (piece.on(Split::train) == 0) continue;
    const EncodedRows some = rows.read(piece, Split::train);
    for (std::size_t at = 0; at < places.size(); ++at) {
      const std::size_t row = places[at] - first;
      if (row >= some.count) continue;
      read_values_of(rows, some, row, sample.rows[at]);
      sample.labels[at] = sample.are_numbers ? static_cast<double>(some.targets[row]) : some.labels[row];
    }
    first += some.count;
  }
  Leaks leaks = {"single columns that give the label away"};
  report_giveaways(find_giveaways(sample, feature_groups(rows.encoding())), "label", leaks.found);
  if (rows.count(Split::train) > kMostKeyedRows) return leaks;
  leaks.sought += ", and held-out copies of training rows";
  if (const std::size_t repeated = count_repeated_rows(rows); repeated > 0) {
    leaks.found.push_back(
        fmt::format("{} of {} held-out rows have exactly the values of a training row; if they are copies, "
                    "remove them or keep them on one side with data.rows.group",
                    repeated, rows.count(Split::val) + rows.count(Split::test)));
  }
  return leaks;
}

}  // namespace gnntrain
