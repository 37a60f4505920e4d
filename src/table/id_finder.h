#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "table/string_index.h"
#include "table/table.h"

namespace gnntrain {

// Finds very many ids in an index, which must outlive it. Whole numbers that lie close together, the usual
// kind of id, go through a plain array, which is a fraction of the size of the hash table.
class IdFinder {
 public:
  explicit IdFinder(const StringIndex& ids);

  // As StringIndex::find, and so also for ids that the index has gained since.
  void find(std::span<const std::string_view> texts, std::span<std::uint32_t> numbers) const;
  // The same for a column, without making text of integers.
  void find(const RowBlock& block, std::size_t column, std::span<std::uint32_t> numbers) const;

 private:
  const StringIndex* ids_;
  std::uint64_t least_ = 0;
  Array<std::uint32_t> places_;  // One more than the number of each id from `least_` on, or 0. The last is 0.
};

}  // namespace gnntrain
