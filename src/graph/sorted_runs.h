// A stable sort of more records than memory holds: runs are sorted in memory and written to a scratch file,
// and then merged as they are read. Whatever the keys are, both take memory and time by the number of records
// alone, so a node with most of the edges needs no special case.
//
// A Record has `key()`, which is below UINT64_MAX. A `Tie` says whether one record comes before another of
// the same key.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/array.h"
#include "base/block_placer.h"
#include "base/parallel.h"
#include "io/mapped_pages.h"
#include "io/scratch_file.h"
#include "io/spill.h"

namespace gnntrain {

struct NoTie {
  template <class Record>
  bool operator()(const Record& /*first*/, const Record& /*second*/) const {
    return false;
  }
};

// Stable, by the lowest `bits` of `key(record)`. Records are split by their highest digit until a part fits
// in the cache, and there sorted from the lowest digit up.
template <class Record, class Key>
// NOLINTNEXTLINE(misc-no-recursion): each level takes a digit off 64 bits.
void radix_sort(std::span<Record> records, std::span<Record> spare, unsigned bits, const Key& key) {
  constexpr unsigned kMostDigitBits = 11;
  constexpr unsigned kSplitBits = 9;
  constexpr std::size_t kCachedBytes = std::size_t{256} << 10;
  constexpr std::size_t kFew = 256;
  if (records.size() <= kFew) {
    std::ranges::stable_sort(records, {}, key);
    return;
  }
  std::array<std::size_t, std::size_t{1} << kMostDigitBits> ends;
  const auto spread = [&](std::span<const Record> from, std::span<Record> to, unsigned shift,
                          unsigned width) {
    const std::size_t mask = (std::size_t{1} << width) - 1;
    std::fill_n(ends.data(), mask + 1, 0);
    for (const Record& record : from) ++ends[key(record) >> shift & mask];
    std::exclusive_scan(ends.data(), ends.data() + mask + 1, ends.data(), std::size_t{0});
    for (const Record& record : from) to[ends[key(record) >> shift & mask]++] = record;
  };
  if (records.size_bytes() > kCachedBytes && bits > kMostDigitBits) {
    spread(records, spare, bits - kSplitBits, kSplitBits);
    for (std::size_t digit = 0, begin = 0; begin < records.size(); begin = ends[digit++]) {
      const std::span<Record> part = spare.subspan(begin, ends[digit] - begin);
      radix_sort(part, records.subspan(begin, part.size()), bits - kSplitBits, key);
      std::ranges::copy(part, records.data() + begin);
    }
    return;
  }
  const auto passes = static_cast<unsigned>(divide_up(bits, kMostDigitBits));
  for (unsigned pass = 0; pass < passes; ++pass) {
    const auto width = static_cast<unsigned>(divide_up(bits, passes));
    spread(pass % 2 == 0 ? records : spare, pass % 2 == 0 ? spare : records, pass * width, width);
  }
  if (passes % 2 == 1) std::ranges::copy(spare, records.data());
}

// Sorted records in a scratch file.
struct SortedRun {
  std::size_t offset = 0;  // In bytes.
  std::size_t count = 0;
};

// Reads some runs as one. Of equal records, that of the earlier run comes first.
template <class Record, class Tie>
class RunMerger {
 public:
  RunMerger(const ScratchFile& file, std::span<const SortedRun> runs, std::size_t memory, Tie tie)
      : file_(&file), tie_(tie), readers_(std::max<std::size_t>(runs.size(), 1)), losers_(readers_.size()) {
    constexpr std::size_t kMostBufferBytes = std::size_t{1} << 20;
    const KeepInMemory keep("sorting the edges");
    const std::size_t length =
        divide_up(std::min(memory / readers_.size(), kMostBufferBytes), sizeof(Record));
    for (std::size_t run = 0; run < runs.size(); ++run) {
      readers_[run].rest = runs[run];
      readers_[run].buffer = Array<Record>(std::clamp<std::size_t>(length, 1, runs[run].count + 1));
    }
    std::vector<Player> winners(2 * readers_.size());
    for (std::size_t run = 0; run < readers_.size(); ++run) winners[readers_.size() + run] = player(run);
    for (std::size_t node = readers_.size() - 1; node > 0; --node) {
      const bool left_wins = beats(winners[2 * node], winners[2 * node + 1]);
      winners[node] = winners[2 * node + (left_wins ? 0 : 1)];
      losers_[node] = winners[2 * node + (left_wins ? 1 : 0)];
    }
    winner_ = winners[1];
  }

  bool empty() const { return winner_.key == UINT64_MAX; }
  // UINT64_MAX once it is empty.
  std::uint64_t key() const { return winner_.key; }
  const Record& front() const { return *readers_[winner_.run].next; }

  // A tournament: the run's next record plays those that lost on its way to the root.
  void pop() {
    ++readers_[winner_.run].next;
    Player winner = player(winner_.run);
    for (std::size_t node = (readers_.size() + winner.run) / 2; node > 0; node /= 2) {
      // Without a branch, which would be mispredicted every other time.
      Player& other = losers_[node];
      const std::uint64_t swaps = 0 - static_cast<std::uint64_t>(beats(other, winner));
      const Player change = {(other.key ^ winner.key) & swaps, (other.run ^ winner.run) & swaps};
      other = {other.key ^ change.key, other.run ^ change.run};
      winner = {winner.key ^ change.key, winner.run ^ change.run};
    }
    winner_ = winner;
  }

 private:
  struct Reader {
    SortedRun rest;  // What is not yet in the buffer.
    Array<Record> buffer;
    const Record* next = nullptr;
    const Record* end = nullptr;
  };

  struct Player {
    std::uint64_t key = UINT64_MAX;
    std::uint64_t run = 0;
  };

  Player player(std::size_t run) {
    Reader& reader = readers_[run];
    if (reader.next == reader.end) {
      if (reader.rest.count == 0) return {UINT64_MAX, run};
      const std::span<Record> piece(reader.buffer.data(), std::min(reader.buffer.size(), reader.rest.count));
      file_->read(reader.rest.offset, std::as_writable_bytes(piece));
      reader.rest = {reader.rest.offset + piece.size_bytes(), reader.rest.count - piece.size()};
      reader.next = piece.data();
      reader.end = piece.data() + piece.size();
    }
    return {reader.next->key(), run};
  }

  bool beats(const Player& one, const Player& other) const {
    if (one.key != other.key || one.key == UINT64_MAX) [[likely]]
      return one.key < other.key;
    const Record& own = *readers_[one.run].next;
    const Record& others = *readers_[other.run].next;
    return one.run < other.run ? !tie_(others, own) : tie_(own, others);
  }

  const ScratchFile* file_;
  Tie tie_;
  std::vector<Reader> readers_;
  std::vector<Player> losers_;  // Node n has the children 2n and 2n + 1, and the readers are the leaves.
  Player winner_;
};

// Holds the runs of any number of sorts.
template <class Record>
class RunFile {
 public:
  // Takes the room for `count` records at once, so that a disk which lacks it fails before any work is done.
  RunFile(const SpillRoom& room, std::size_t count) : file_(room.folder), memory_(room.memory) {
    file_.reserve(count * sizeof(Record));
  }

  // Sorts `count` records. `fill(first, records)` makes those from `first` on, and is called from several
  // threads at once. Where `count` is even, so are `first` and the number of records. `packed(record)` has
  // `bits` bits, and orders records as their keys do.
  template <class Fill, class Packed, class Tie>
  std::vector<SortedRun> sort(std::size_t count, const Fill& fill, unsigned bits, const Packed& packed,
                              const Tie& tie) {
    constexpr std::size_t kMostLanes = 8;  // More threads would make the runs short, and the merge slow.
    const std::size_t lanes = std::min(thread_budget(), kMostLanes);
    const std::size_t length =
        round_up(std::min(divide_up(memory_, 2 * lanes * sizeof(Record)), divide_up(count + 1, lanes)), 2);
    std::vector<SortedRun> runs;
    for (std::size_t first = 0; first < count; first += length)
      runs.push_back({end_ + first * sizeof(Record), std::min(length, count - first)});
    end_ += count * sizeof(Record);
    parallel_for(std::min(lanes, runs.size()), [&](std::size_t lane) {
      const KeepInMemory keep("sorting the edges");
      Array<Record> both(2 * length);
      for (std::size_t run = lane; run < runs.size(); run += lanes) {
        const std::span<Record> records(both.data(), runs[run].count);
        fill(run * length, records);
        drop_mapped_pages();  // Those that were read for this run are not needed again.
        if (!std::ranges::is_sorted(records, {}, packed))
          radix_sort(records, std::span(both.data() + length, records.size()), bits, packed);
        if constexpr (!std::is_same_v<Tie, NoTie>) break_ties(records, tie);
        file_.write(runs[run].offset, bytes_of<Record>(records));
      }
    });
    return runs;
  }

  // The merger's buffers take `memory`. Where they would be too small to read a disk well, groups of runs are
  // merged first. This object must outlive the result.
  template <class Tie>
  RunMerger<Record, Tie> merge(std::vector<SortedRun> runs, std::size_t memory, const Tie& tie) {
    const std::size_t least_buffer = std::clamp<std::size_t>(memory_ / 16, sizeof(Record), kGoodBufferBytes);
    const std::size_t group = std::max<std::size_t>(memory_ / least_buffer, 2);
    while (runs.size() > std::max<std::size_t>(memory / least_buffer, 1)) {
      std::vector<SortedRun> longer;
      for (std::size_t first = 0; first < runs.size(); first += group)
        longer.push_back(join(std::span(runs).subspan(first, std::min(group, runs.size() - first)), tie));
      runs = std::move(longer);
    }
    return {file_, runs, memory, tie};
  }

 private:
  static constexpr std::size_t kGoodBufferBytes = std::size_t{128} << 10;

  template <class Tie>
  static void break_ties(std::span<Record> records, const Tie& tie) {
    for (auto first = records.begin(), last = first; first != records.end(); first = last) {
      while (last != records.end() && last->key() == first->key()) ++last;
      if (!std::is_sorted(first, last, tie)) std::stable_sort(first, last, tie);
    }
  }

  template <class Tie>
  SortedRun join(std::span<const SortedRun> runs, const Tie& tie) {
    SortedRun joined = {end_};
    std::vector<Record> piece(kGoodBufferBytes / sizeof(Record));
    for (RunMerger<Record, Tie> merger(file_, runs, memory_, tie); !merger.empty();) {
      std::size_t count = 0;
      for (; count < piece.size() && !merger.empty(); merger.pop()) piece[count++] = merger.front();
      file_.write(end_, bytes_of(std::span<const Record>(piece.data(), count)));
      end_ += count * sizeof(Record);
      joined.count += count;
    }
    return joined;
  }

  ScratchFile file_;
  std::size_t memory_;
  std::size_t end_ = 0;
};

}  // namespace gnntrain
