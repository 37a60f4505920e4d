#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "dataset/rows/rows.h"
#include "inspect/survey.h"
#include "report/number_text.h"

namespace gnntrain {
namespace {

constexpr std::array kSides = {Side::train, Side::val, Side::test};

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

}  // namespace

void survey_streamed_rows(const Dataset& dataset, Survey& survey) {
  constexpr std::size_t kMostClassesListed = 20;
  const Rows& rows = *dataset.rows;
  std::vector<std::vector<std::string>> table = {{"rows", "train", "val", "test"}, {"all"}, {"pieces"}};
  for (const Side side : kSides) {
    table[1].push_back(grouped(rows.count(side)));
    table[2].push_back(grouped(static_cast<std::size_t>(std::ranges::count_if(
        rows.survey.pieces, [&](const RowPiece& piece) { return piece.on(side) > 0; }))));
  }
  for (std::size_t at = 0; at < std::min(rows.survey.class_counts.size(), kMostClassesListed); ++at)
    table.push_back(
        {"class " + quote(dataset.classes[at]), grouped_rounded(rows.survey.class_counts[at]), "", ""});
  survey.text += text_table(table);

  const std::array unseen = count_unseen(rows);
  const std::size_t held_out = rows.count(Side::val) + rows.count(Side::test);
  table = {{"column", "values", "mean", "deviation", "held-out rows with a new value"}};
  std::size_t field = 0;
  for (const auto& [recipe, first, width, sparse] : rows.encoding().parts) {
    const std::string& name = recipe.columns[0];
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

}  // namespace gnntrain
