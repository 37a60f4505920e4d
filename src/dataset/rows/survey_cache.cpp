#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/config.h"
#include "config/section.h"
#include "dataset/cache_folder.h"
#include "dataset/rows/row_survey.h"
#include "io/pack_file.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

struct Entry {
  std::vector<InputStamp> stamps;
  RowSurvey survey;
  std::string encoding;
};

template <class Pack, class AnyEntry>
void pack_entry(Pack& pack, AnyEntry& entry) {
  const auto values = [&](auto&... each) { (pack.value(each), ...); };
  pack_stamps(pack, entry.stamps);
  auto& [pieces, encoding, class_counts, hash] = entry.survey;
  values(entry.encoding, class_counts, hash);
  pack.each(pieces, [&](auto& piece) {
    auto& [file, part, first, end, rows_before, counts, left_out] = piece;  // The last is set afterwards.
    values(file, part.first_row, part.rows, part.begin, part.end, first, end, rows_before, counts[0],
           counts[1], counts[2], counts[3]);
  });
}

// All that the survey depends on, beside what the files hold.
std::string settings_of(const RowSource& source, const DataRequest& data, std::uint64_t seed) {
  DataConfig own = {.split = data.split, .rows = data.rows};
  std::string text =
      config::to_yaml(std::move(own)) + fmt::format("{} {} {}", source.config().path.empty() ? 0 : seed,
                                                    data.use.numeric_labels, data.use.log_labels);
  for (std::size_t file = 0; file < source.file_count(); ++file) text += '\n' + source.path(file).string();
  return text;
}

std::optional<RowSurvey> read_entry(const CacheSlot& slot) {
  if (std::error_code ignored; !fs::exists(slot.entry(), ignored)) return std::nullopt;
  try {
    PackReader pack(slot.entry(), true);
    Entry entry;
    pack_entry(pack, entry);
    if (!std::ranges::all_of(entry.stamps, &InputStamp::is_current)) return std::nullopt;
    entry.survey.encoding = parse_encoding(entry.encoding, slot.entry().string());
    slot.mark_used();
    spdlog::info("the rows' statistics are from the cache in {}", slot.entry().parent_path().string());
    return std::move(entry.survey);
  } catch (const DataError& error) {
    spdlog::debug("{} is made again: {}", slot.entry().string(), error.what());
    return std::nullopt;
  }
}

Entry make_entry(const RowSource& source, const DataUse& use) {
  const InputLog inputs;
  for (std::size_t file = 0; file < source.file_count(); ++file)
    InputLog::note(InputKind::file, source.path(file));
  Entry entry = {.survey = survey_rows(source, use)};
  entry.stamps = inputs.stamps();
  entry.encoding = encoding_json(entry.survey.encoding);
  return entry;
}

}  // namespace

RowSurvey survey_rows_cached(const RowSource& source, const DataRequest& data, std::uint64_t seed,
                             fs::path& entry) {
  const std::optional<fs::path> root = cache_root(data);
  if (data.use.saved != nullptr) return survey_rows(source, data.use);
  std::optional<Entry> made;
  try {
    if (root) {
      CacheSlot slot(*root, settings_of(source, data, seed));
      entry = slot.entry();
      if (std::optional<RowSurvey> survey = read_entry(slot)) return *std::move(survey);
      slot.lock();
      if (std::optional<RowSurvey> survey = read_entry(slot)) return *std::move(survey);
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
