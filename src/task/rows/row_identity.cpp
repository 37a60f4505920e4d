#include "task/rows/row_identity.h"

#include <spdlog/spdlog.h>
#include <tbb/parallel_sort.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <set>

#include "base/parallel.h"
#include "table/column_claims.h"

namespace gnntrain {
namespace {

using Keys = std::vector<std::int64_t>;

using KeyColumns = TrainedOn::KeyColumns;

// Below this, rows that agree by chance are too few to tell from copies, and to matter.
constexpr double kRareChance = 0.05;

constexpr std::size_t kBitsInWord = 64;

bool is_held_out(Split side) { return side == Split::val || side == Split::test; }

std::uint64_t hash_of(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

KeyColumns value_columns(const RowSource& source) {
  KeyColumns columns;
  for (const auto& [name, type] : source.config().nodes) columns[name] = false;
  for (std::size_t at = 0; at < source.features().size(); ++at)
    columns[source.feature_names()[at]] = source.features()[at].config.type == FeatureType::number;
  return columns;
}

KeyColumns id_column(const config::NameOrIndex& id) {
  return {{std::visit([](const auto& given) { return fmt::format("{}", given); }, id), false}};
}

// Numbers count by value and columns by name, so a key outlasts a change of format. Empty if a column is
// gone.
std::vector<std::uint64_t> keys_of(const RowSource& source, const RowChunk& chunk,
                                   const KeyColumns& columns) {
  const RowBlock& block = chunk.block;
  std::vector<std::uint64_t> keys(block.size());
  std::vector<double> values(block.size());
  for (const auto& [name, holds_numbers] : columns) {
    const std::optional<std::size_t> column = find_column_for_key(chunk.table, name);
    if (!column) return {};
    const std::uint64_t seed = hash_of(name, 0);
    if (!holds_numbers) {
      const std::span<const std::string_view> cells = block.texts(*column);
      for (std::size_t row = 0; row < keys.size(); ++row) keys[row] += hash_of(cells[row], seed);
      continue;
    }
    const auto feature = std::ranges::find(source.feature_names(), name) - source.feature_names().begin();
    const bool has_comma = feature < std::ssize(source.features()) &&
                           source.features()[static_cast<std::size_t>(feature)].mark == DecimalMark::comma;
    std::size_t count = block.numbers(*column, has_comma ? DecimalMark::comma : DecimalMark::point, values);
    if (count < block.size()) count = block.numbers(*column, DecimalMark::comma, values);
    for (std::size_t row = 0; row < count; ++row) {
      const auto value = static_cast<float>(values[row]);
      if (!std::isnan(value)) keys[row] += XXH3_64bits_withSeed(&value, sizeof value, seed);
    }
  }
  return keys;
}

// For each file that has a piece.
std::vector<std::uint64_t> head_hashes(const Rows& rows) {
  std::vector<std::uint64_t> heads(rows.source.file_count());
  std::set<std::size_t> distinct;
  for (const RowPiece& piece : rows.survey.pieces) distinct.insert(piece.file);
  const std::vector<std::size_t> files(distinct.begin(), distinct.end());
  parallel_for(files.size(), [&](std::size_t at) { heads[files[at]] = rows.source.hash_of_head(files[at]); });
  return heads;
}

// A bit for each row of a file.
void set_bit(Keys& bits, std::size_t row) {
  if (bits.size() <= row / kBitsInWord) bits.resize(row / kBitsInWord + 1);
  bits[row / kBitsInWord] |= std::int64_t{1} << row % kBitsInWord;
}

bool has_bit(const Keys& bits, std::size_t row) {
  return row / kBitsInWord < bits.size() && (bits[row / kBitsInWord] >> row % kBitsInWord & 1) != 0;
}

// What the rows of training, or those that are held out, are known by.
struct Marks {
  Array<std::int64_t> keys;
  std::map<std::uint64_t, Keys> places;
};

struct Sides {
  Marks train;
  Marks held_out;
  // The share of the training rows that have the key of another, which no held-out row has.
  double chance = 0;
  double distinct = 0;  // The keys of training, as a share of its rows.
};

// The keys come sorted, and those of training once each.
Sides mark_sides(const Rows& rows, const KeyColumns& columns) {
  const std::vector<std::uint64_t> heads = head_hashes(rows);
  const bool has_keys = rows.count(Split::train) <= kMostKeyedRows;
  Sides sides;
  if (has_keys) sides.train.keys.resize(rows.count(Split::train));
  sides.train.keys.resize(0);  // The room stays.
  std::mutex mutex;
  parallel_for(rows.survey.pieces.size(), [&](std::size_t at) {
    const RowPiece& piece = rows.survey.pieces[at];
    rows.source.scan(piece, [&](const RowChunk& chunk) {
      const std::vector<std::uint64_t> keys =
          has_keys ? keys_of(rows.source, chunk, columns) : std::vector<std::uint64_t>();
      const std::lock_guard lock(mutex);
      const std::array places = {&sides.train.places[heads[piece.file]],
                                 &sides.held_out.places[heads[piece.file]]};
      for (std::size_t row = 0; row < chunk.sides.size(); ++row) {
        if (chunk.sides[row] == Split::none) continue;
        const bool trains = chunk.sides[row] == Split::train;
        set_bit(*places[trains ? 0 : 1], chunk.block.first_row() + row);
        if (!keys.empty())
          (trains ? sides.train : sides.held_out).keys.push_back(std::bit_cast<std::int64_t>(keys[row]));
      }
    });
  });
  Array<std::int64_t>& keys = sides.train.keys;
  tbb::parallel_sort(keys);
  tbb::parallel_sort(sides.held_out.keys);
  const double each = 1 / static_cast<double>(rows.count(Split::train));
  for (std::size_t at = 0; at < keys.size(); ++at) {
    const bool is_repeated =
        (at > 0 && keys[at - 1] == keys[at]) || (at + 1 < keys.size() && keys[at + 1] == keys[at]);
    if (is_repeated && !std::ranges::binary_search(sides.held_out.keys, keys[at])) sides.chance += each;
  }
  keys.resize(keys.size() - std::ranges::unique(keys).size());
  sides.distinct = static_cast<double>(keys.size()) * each;
  return sides;
}

// Held-out rows of a piece that were trained on: their places in the file, and their sides.
struct Seen {
  using List = std::vector<std::pair<std::size_t, Split>>;
  List by_place;
  List by_key;  // And not by place.
  bool lacks_a_column = false;
};

Seen find_seen(const RowSource& source, const RowPiece& piece, const Keys& places,
               const TrainedOn& trained_on) {
  Seen seen;
  source.scan(piece, [&](const RowChunk& chunk) {
    std::vector<bool> has_key(chunk.sides.size());
    for (const KeyColumns& columns : trained_on.key_columns) {
      const std::vector<std::uint64_t> keys = keys_of(source, chunk, columns);
      seen.lacks_a_column |= keys.empty();
      for (std::size_t row = 0; row < keys.size(); ++row) {
        if (is_held_out(chunk.sides[row]) && trained_on.has(std::bit_cast<std::int64_t>(keys[row])))
          has_key[row] = true;
      }
    }
    for (std::size_t row = 0; row < chunk.sides.size(); ++row) {
      const std::size_t place = chunk.block.first_row() + row;
      if (is_held_out(chunk.sides[row]) && (has_bit(places, place) || has_key[row]))
        (has_bit(places, place) ? seen.by_place : seen.by_key).emplace_back(place, chunk.sides[row]);
    }
  });
  return seen;
}

}  // namespace

void add_training_rows(const Rows& rows, TrainedOn& trained_on) {
  const std::optional<config::NameOrIndex>& id = rows.source.config().id;
  KeyColumns columns = id ? id_column(*id) : value_columns(rows.source);
  Sides sides = mark_sides(rows, columns);
  if (id && sides.distinct < 1 - kRareChance && !sides.train.keys.empty())
    sides = mark_sides(rows, columns = value_columns(rows.source));
  for (const auto& [head, bits] : sides.train.places) {
    if (bits.empty()) continue;
    Keys& held_out = sides.held_out.places[head];
    held_out.resize(bits.size());
    Keys& all = trained_on.rows[head];
    all.resize(std::max(all.size(), bits.size()));
    for (std::size_t at = 0; at < bits.size(); ++at) all[at] |= bits[at] & ~held_out[at];
  }
  if (sides.train.keys.empty()) return;
  trained_on.key_columns.insert(columns);
  trained_on.chance = std::max(trained_on.chance, sides.chance);
  Array<std::int64_t>& keys = sides.train.keys;
  const auto is_held_out_too = [&](std::int64_t key) {
    return std::ranges::binary_search(sides.held_out.keys, key);
  };
  keys.resize(keys.size() - std::ranges::remove_if(keys, is_held_out_too).size());
  trained_on.add_keys(std::move(keys));
}

void leave_out_rows(Rows& rows, const TrainedOn& trained_on) {
  const auto count_held_out = [&] { return rows.count(Split::val) + rows.count(Split::test); };
  const std::size_t held_out = count_held_out();
  const std::vector<std::uint64_t> heads = head_hashes(rows);
  const Keys none;
  std::vector<Seen> seen(rows.survey.pieces.size());
  parallel_for(seen.size(), [&](std::size_t at) {
    const RowPiece& piece = rows.survey.pieces[at];
    if (piece.on(Split::val) + piece.on(Split::test) == 0) return;
    const auto places = trained_on.rows.find(heads[piece.file]);
    seen[at] =
        find_seen(rows.source, piece, places == trained_on.rows.end() ? none : places->second, trained_on);
  });
  double matches = 0;
  for (const Seen& own : seen) matches += static_cast<double>(own.by_key.size());
  const bool are_copies =
      trained_on.chance < kRareChance || matches > 1.5 * trained_on.chance * static_cast<double>(held_out);
  for (std::size_t at = 0; at < seen.size(); ++at) {
    Seen::List& all = seen[at].by_place;
    if (are_copies) all.insert(all.end(), seen[at].by_key.begin(), seen[at].by_key.end());
    std::ranges::sort(all);
    for (const auto& [place, side] : all) {
      rows.survey.pieces[at].left_out.push_back(place);
      --rows.survey.pieces[at].counts[static_cast<std::size_t>(side)];
    }
  }
  if (std::ranges::any_of(seen, &Seen::lacks_a_column)) {
    spdlog::warn(
        "the rows lack a column that those of training were known by, so gnntrain cannot check that none of "
        "them is scored as held out; keep every column in the files, or train with data.rows.id");
  }
  warn_of_left_out(held_out - count_held_out(), held_out, "rows");
}

std::size_t count_repeated_rows(const Rows& rows) {
  const Sides sides = mark_sides(rows, value_columns(rows.source));
  if (sides.distinct <= 0.5) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(sides.held_out.keys, [&](std::int64_t key) {
    return std::ranges::binary_search(sides.train.keys, key);
  }));
}

}  // namespace gnntrain
