#include "dataset/dataset.h"

#include "dataset/rows/rows.h"

namespace gnntrain {

std::size_t Dataset::examples(Side side) const {
  return rows ? rows->count(side) : links ? links->on(side).size() : split.on(side).size();
}

}  // namespace gnntrain
