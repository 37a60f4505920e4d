#include "compute/cpu/dropout.h"

#include <algorithm>

#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/dropout.cpp"
#include <hwy/foreach_target.h>

#include "base/random_inl.h"
#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

HWY_INLINE RandomVectors kept_vectors(const Dropout& dropout, Words nodes, std::uint32_t block) {
  const Words none = hn::Zero(WordTag());
  RandomVectors kept = {{none, none, none, none}};
  for (std::uint32_t digit = last_digit(dropout.keep); digit < kKeepBits; ++digit) {
    const RandomVectors fair = random_vectors(dropout.stream, nodes, block * kKeepBits + digit);
    for (std::size_t word = 0; word < 4; ++word) {
      kept.word[word] = (dropout.keep >> digit & 1U) != 0 ? hn::Or(kept.word[word], fair.word[word])
                                                          : hn::And(kept.word[word], fair.word[word]);
    }
  }
  return kept;
}

void draw_kept_rows(const Dropout& dropout, cpu::RowRange rows, std::size_t words, BitWord* kept) {
  const WordTag d;
  for (std::size_t row = 0; row < rows.count; row += kLanes) {
    const std::size_t count = std::min(kLanes, rows.count - row);
    std::uint32_t nodes[kLanes] = {};
    std::copy_n(dropout.nodes.address() + rows.first + row, count, nodes);
    for (std::size_t word = 0; word < words; word += 2) {
      const RandomVectors block = kept_vectors(dropout, hn::LoadU(d, nodes), low_word(word / 2));
      std::uint32_t parts[4][kLanes];
      for (std::size_t part = 0; part < 4; ++part) hn::StoreU(block.word[part], d, parts[part]);
      for (std::size_t lane = 0; lane < count; ++lane) {
        BitWord* out = kept + (row + lane) * words + word;
        out[0] = parts[0][lane] | BitWord{parts[1][lane]} << 32;
        if (word + 1 < words) out[1] = parts[2][lane] | BitWord{parts[3][lane]} << 32;
      }
    }
  }
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(draw_kept_rows);

void drop_entries(const DropEntries& op, cpu::RowRange rows) {
  const std::uint32_t* offsets = op.sparse.offsets.address() + rows.first;
  std::uint32_t longest = 0;
  for (std::size_t row = 0; row < rows.count; ++row)
    longest = std::max(longest, offsets[row + 1] - offsets[row]);
  const std::size_t words = bit_words(longest);
  thread_local Array<BitWord> kept;
  kept.reset(rows.count * words);
  cpu::draw_kept(op.dropout, rows, words, kept.data());

  const float factors[] = {0, op.dropout.scale()};
  for (std::size_t row = 0; row < rows.count; ++row) {
    const BitWord* bits = kept.data() + row * words;
    const float* from = op.sparse.weights.address() + offsets[row];
    float* to = op.weights.address() + offsets[row];
    for (std::size_t entry = 0; entry < offsets[row + 1] - offsets[row]; ++entry) {
      to[entry] = from[entry] * factors[bits[entry / kWordBits] >> entry % kWordBits & 1U];
    }
  }
}

}  // namespace

void cpu::draw_kept(const Dropout& dropout, RowRange rows, std::size_t words, BitWord* kept) {
  HWY_DYNAMIC_DISPATCH(draw_kept_rows)(dropout, rows, words, kept);
}

void cpu::run(const DropEntries& op) {
  constexpr std::size_t kRows = 512;
  parallel_ranges(op.sparse.rows, kRows, [&](std::size_t begin, std::size_t end) {
    drop_entries(op, {begin, end - begin});
  });
}

}  // namespace gnntrain
#endif
