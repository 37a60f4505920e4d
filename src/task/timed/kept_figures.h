// Which of a history's figures a model takes, and on what scale.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "encode/encoding.h"

namespace gnntrain {

// Once it is fitted, any number of threads may use it at once.
class KeptFigures {
 public:
  // Writes all the figures of a row, with NaN where there is none.
  using Read = FunctionRef<void(std::size_t row, double* out)>;

  void add(const std::vector<std::string>& names, const std::string& prefix = "");

  // One of these follows. A figure that never varies in the rows, or that repeats another, is dropped.
  void fit(std::size_t rows, Read read, HistoryEncoding& encoding);
  // Throws DataError if a saved figure is not among those added.
  void find_saved(const HistoryEncoding& encoding);

  std::size_t count() const { return kept_.size(); }

  // As many rows as `out` has room for.
  void write(Read read, std::span<float> out) const;

 private:
  struct Kept {
    std::size_t place = 0;
    double mean = 0;
    double scale = 1;
  };

  std::vector<std::string> names_;
  std::vector<Kept> kept_;
};

}  // namespace gnntrain
