#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/random.h"
#include "dataset/synthetic.h"
#include "io/file.h"
#include "table/formats/columnar_module.h"
#include "table/table_writer.h"

namespace gnntrain {
namespace {

constexpr std::size_t kShown = 5;
constexpr std::uint32_t kNumbers = 13;
constexpr std::uint32_t kCategories = 24;
constexpr std::uint32_t kUsers = 20'000;
constexpr std::uint32_t kAds = 2'000;
constexpr std::uint32_t kTopics = 4;
constexpr std::uint32_t kTags = 50;
constexpr std::uint64_t kFileRows = 500'000;
constexpr std::uint64_t kBlockRows = 50'000;

enum Column : std::uint32_t {
  clicked,
  display,
  user,
  ad,
  tags,
  numbers,
  categories = numbers + kNumbers,
  columns = categories + kCategories
};

class ClickLog {
 public:
  explicit ClickLog(std::uint64_t seed)
      : rows_(random_stream(seed, Purpose::synthetic, 1)),
        effects_(random_stream(seed, Purpose::synthetic, 2)) {}

  // `first` and `count` are multiples of kShown.
  std::vector<OutputColumn> block(std::uint64_t first, std::size_t count) const {
    std::vector<OutputColumn> out = {{"clicked"}, {"display_id"}, {"user_id"}, {"ad_id"}, {"tags"}};
    for (std::uint32_t at = 0; at < kNumbers; ++at) out.push_back({fmt::format("n{}", at)});
    for (std::uint32_t at = 0; at < kCategories; ++at) out.push_back({fmt::format("c{}", at)});
    for (std::uint32_t column = 0; column < columns; ++column) {
      if (column == display || column == tags) {
        out[column].texts.resize(count);
        continue;
      }
      out[column].kind =
          column >= numbers && column < categories ? OutputColumn::Kind::number : OutputColumn::Kind::count;
      out[column].numbers.resize(count);
    }
    parallel_ranges(count / kShown, 256, [&](std::size_t begin, std::size_t end) {
      for (std::size_t place = begin * kShown; place < end * kShown; place += kShown) {
        std::array<float, kShown> appeal = {};
        for (std::size_t at = 0; at < kShown; ++at)
          appeal[at] = fill_row(first + place + at, place + at, out);
        out[clicked]
            .numbers[place + static_cast<std::size_t>(std::ranges::max_element(appeal) - appeal.begin())] = 1;
      }
    });
    return out;
  }

 private:
  RandomWords draw(std::uint64_t row, std::uint32_t column) const {
    return random_words(rows_, column, 0, row);
  }
  std::uint32_t trait(std::uint32_t column, std::uint32_t value) const {
    return random_words(effects_, value, column)[0];
  }
  float effect(std::uint32_t column, std::uint32_t value) const {
    return unit_interval(trait(column, value)) - 0.5F;
  }

  // Returns its appeal, with Gumbel noise, so that the click follows a softmax over the display.
  float fill_row(std::uint64_t row, std::size_t place, std::vector<OutputColumn>& out) const {
    const std::uint32_t viewer = below(draw(row / kShown, user)[0], kUsers);
    const RandomWords own = draw(row, ad);
    const std::uint32_t shown = below(own[0], kAds);
    const std::array labels = {below(own[1], kTags), below(own[2], kTags)};
    out[display].texts[place] = std::to_string(row / kShown);
    out[user].numbers[place] = static_cast<float>(viewer);
    out[ad].numbers[place] = static_cast<float>(shown);
    out[tags].texts[place] = fmt::format("t{}|t{}", labels[0], labels[1]);
    float appeal = effect(tags, labels[0]) + effect(tags, labels[1]) + effect(clicked, shown) +
                   (trait(user, viewer) % kTopics == trait(ad, shown) % kTopics ? 2.0F : 0.0F);
    for (std::uint32_t column = numbers; column < categories; ++column) {
      const RandomWords words = draw(row, column);
      const float size = unit_interval(words[0]);
      const bool is_missing = column % 4 == 0 && words[1] % 10 == 0;
      out[column].numbers[place] =
          is_missing ? std::numeric_limits<float>::quiet_NaN() : std::floor(std::exp(7 * size));
      appeal += is_missing ? 0 : 3 * effect(column, 0) * (size - 0.5F);
    }
    for (std::uint32_t column = categories; column < columns; ++column) {
      // From ten values to a million, the first being the commonest.
      const float values = std::pow(10.0F, static_cast<float>(1 + (column - categories) % 6));
      const auto value = static_cast<std::uint32_t>(std::pow(values, unit_interval(draw(row, column)[0])));
      out[column].numbers[place] = static_cast<float>(value);
      appeal += effect(column, value);
    }
    return appeal - std::log(-std::log(unit_interval(own[3]) + 0x1p-26F));
  }

  RandomKey rows_;
  RandomKey effects_;
};

}  // namespace

void write_synthetic_clicks(std::uint64_t rows, std::uint64_t seed, const std::filesystem::path& folder) {
  if (rows < 10 * kShown || rows > 1'000'000'000'000)
    throw ConfigError(fmt::format("--rows is {}", rows), "give a number from 50 to 10^12");
  const ClickLog log(seed);
  const std::uint64_t held_out = std::min<std::uint64_t>(rows / 10, 1'000'000);
  std::uint64_t next = 0;
  for (const auto& [side, count] : {std::pair{"train", rows}, {"val", held_out}, {"test", held_out}}) {
    make_folder(folder / side);
    for (const auto& entry : std::filesystem::directory_iterator(folder / side)) {
      if (entry.path().filename().string().starts_with("clicks-")) std::filesystem::remove(entry);
    }
    const std::uint64_t end = next + round_up(count, kShown);
    for (std::size_t file = 0; next < end; ++file) {
      const std::filesystem::path stem = folder / side / fmt::format("clicks-{:05}", file);
      const std::unique_ptr<TableWriter> writer =
          has_columnar_module() ? write_parquet(stem.string() + ".parquet")
                                : write_delimited(stem.string() + ".csv", ',', Formulas::kept);
      for (const std::uint64_t stop = std::min(end, next + kFileRows); next < stop;
           next = std::min(stop, next + kBlockRows))
        writer->add(log.block(next, std::min(kBlockRows, stop - next)));
      writer->commit();
    }
  }
}

}  // namespace gnntrain
