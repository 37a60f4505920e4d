#include "dataset/rows/row_identity.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <set>

#include "base/parallel.h"
#include "dataset/column_cells.h"

namespace gnntrain {
namespace {

using Keys = std::vector<std::int64_t>;

enum class KnownBy { id, values };

constexpr std::size_t kBitsInWord = 64;

bool is_held_out(Side side) { return side == Side::val || side == Side::test; }

std::uint64_t hash_of(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

// Numbers count by value and columns by name, so a key outlasts a change of format.
std::vector<std::uint64_t> keys_of(const RowSource& source, const RowChunk& chunk, KnownBy known_by) {
  const RowBlock& block = chunk.block;
  std::vector<std::uint64_t> keys(block.size());
  const auto add_texts = [&](std::size_t column, std::string_view name) {
    const std::uint64_t seed = hash_of(name, 0);
    const std::span<const std::string_view> cells = block.texts(column);
    for (std::size_t row = 0; row < keys.size(); ++row) keys[row] += hash_of(cells[row], seed);
  };
  if (known_by == KnownBy::id) {
    add_texts(chunk.columns.id.value(), "\n");
    return keys;
  }
  for (std::size_t at = 0; at < chunk.columns.nodes.size(); ++at)
    add_texts(chunk.columns.nodes[at], source.config().nodes[at].first);
  std::vector<double> values(block.size());
  for (std::size_t at = 0; at < chunk.columns.features.size(); ++at) {
    const FeatureColumn& column = chunk.columns.features[at].column;
    const std::string& name = source.feature_names()[at];
    if (column.config.type != FeatureType::number) {
      add_texts(column.index, name);
      continue;
    }
    const std::uint64_t seed = hash_of(name, 0);
    const std::size_t count = block.numbers(column.index, column.mark, values);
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
  Keys keys;
  std::map<std::uint64_t, Keys> places;
};

struct Sides {
  Marks train;
  Marks held_out;
  bool are_distinct = false;  // Nearly all keys of training.
};

Sides mark_sides(const Rows& rows, KnownBy known_by) {
  constexpr double kLeastDistinct = 0.95;
  const std::vector<std::uint64_t> heads = head_hashes(rows);
  const bool has_keys = rows.count(Side::train) <= kMostKeyedRows;
  Sides sides;
  if (has_keys) sides.train.keys.reserve(rows.count(Side::train));
  std::mutex mutex;
  parallel_for(rows.survey.pieces.size(), [&](std::size_t at) {
    const RowPiece& piece = rows.survey.pieces[at];
    rows.source.scan(piece, [&](const RowChunk& chunk) {
      const std::vector<std::uint64_t> keys =
          has_keys ? keys_of(rows.source, chunk, known_by) : std::vector<std::uint64_t>();
      const std::lock_guard lock(mutex);
      const std::array places = {&sides.train.places[heads[piece.file]],
                                 &sides.held_out.places[heads[piece.file]]};
      for (std::size_t row = 0; row < chunk.sides.size(); ++row) {
        if (chunk.sides[row] == Side::none) continue;
        const bool trains = chunk.sides[row] == Side::train;
        set_bit(*places[trains ? 0 : 1], chunk.block.first_row() + row);
        if (has_keys)
          (trains ? sides.train : sides.held_out).keys.push_back(std::bit_cast<std::int64_t>(keys[row]));
      }
    });
  });
  sort_keys(sides.train.keys);
  sides.are_distinct = static_cast<double>(sides.train.keys.size()) >=
                       kLeastDistinct * static_cast<double>(rows.count(Side::train));
  return sides;
}

// The held-out rows of a piece that were trained on, which it no longer counts.
std::vector<std::size_t> find_seen(const RowSource& source, RowPiece& piece, const Keys& places,
                                   const TrainedOn& trained_on) {
  std::vector<std::size_t> seen;
  source.scan(piece, [&](const RowChunk& chunk) {
    const std::vector<std::uint64_t> values = keys_of(source, chunk, KnownBy::values);
    const std::vector<std::uint64_t> ids = chunk.columns.id ? keys_of(source, chunk, KnownBy::id) : values;
    for (std::size_t row = 0; row < chunk.sides.size(); ++row) {
      const std::size_t place = chunk.block.first_row() + row;
      if (!is_held_out(chunk.sides[row]) ||
          !(has_bit(places, place) || trained_on.has(std::bit_cast<std::int64_t>(ids[row])) ||
            trained_on.has(std::bit_cast<std::int64_t>(values[row]))))
        continue;
      seen.push_back(place);
      --piece.counts[static_cast<std::size_t>(chunk.sides[row])];
    }
  });
  return seen;
}

}  // namespace

void add_training_rows(const Rows& rows, TrainedOn& trained_on) {
  const bool has_ids = rows.source.config().id.has_value();
  Sides sides = mark_sides(rows, has_ids ? KnownBy::id : KnownBy::values);
  if (has_ids && !sides.are_distinct && !sides.train.keys.empty()) sides = mark_sides(rows, KnownBy::values);

  for (const auto& [head, bits] : sides.train.places) {
    if (bits.empty()) continue;
    Keys& held_out = sides.held_out.places[head];
    held_out.resize(bits.size());
    Keys& all = trained_on.rows[head];
    all.resize(std::max(all.size(), bits.size()));
    for (std::size_t at = 0; at < bits.size(); ++at) all[at] |= bits[at] & ~held_out[at];
  }
  if (!sides.are_distinct) return;
  sort_keys(sides.held_out.keys);
  Keys& keys = sides.train.keys;
  std::erase_if(keys, [&](std::int64_t key) { return std::ranges::binary_search(sides.held_out.keys, key); });
  keys.insert(keys.end(), trained_on.keys.begin(), trained_on.keys.end());
  trained_on.keys = std::move(keys);
}

void leave_out_rows(Rows& rows, const TrainedOn& trained_on) {
  const auto count_held_out = [&] { return rows.count(Side::val) + rows.count(Side::test); };
  const std::size_t held_out = count_held_out();
  const std::vector<std::uint64_t> heads = head_hashes(rows);
  const Keys none;
  parallel_for(rows.survey.pieces.size(), [&](std::size_t at) {
    RowPiece& piece = rows.survey.pieces[at];
    if (piece.on(Side::val) + piece.on(Side::test) == 0) return;
    const auto places = trained_on.rows.find(heads[piece.file]);
    piece.left_out =
        find_seen(rows.source, piece, places == trained_on.rows.end() ? none : places->second, trained_on);
  });
  warn_of_left_out(held_out - count_held_out(), held_out, "rows");
}

std::size_t count_repeated_rows(const Rows& rows) {
  const Sides sides = mark_sides(rows, KnownBy::values);
  if (!sides.are_distinct) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(sides.held_out.keys, [&](std::int64_t key) {
    return std::ranges::binary_search(sides.train.keys, key);
  }));
}

}  // namespace gnntrain
