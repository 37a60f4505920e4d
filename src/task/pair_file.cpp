#include "task/pair_file.h"

#include <fmt/core.h>

#include <cmath>

#include "io/mappings.h"

namespace gnntrain {

PairFile::PairFile(const PredictionOptions& options, const NodeIds& sources, const NodeIds& targets,
                   Form form)
    : sources_(sources),
      targets_(targets),
      form_(form),
      table_(open_prediction_table(options)),
      columns_{{form.has_ranks ? "id" : "source"},
               {form.has_ranks ? "prediction" : "target"},
               {"score", OutputColumn::Kind::number}} {
  if (form.has_ranks) columns_.push_back({"rank", OutputColumn::Kind::count});
}

void PairFile::add(NodeId source, NodeId target, float score, std::size_t rank) {
  constexpr std::size_t kRowsAtOnce = 8192;
  if (!std::isfinite(score)) {
    throw DataError(
        fmt::format("the model's score for '{}' and '{}' is not finite", sources_[source], targets_[target]),
        "look for a feature of them or their neighbours that is far larger than any in training");
  }
  if (columns_[0].rows() == kRowsAtOnce) flush();
  columns_[0].texts.push_back(sources_[source]);
  columns_[1].texts.push_back(targets_[target]);
  columns_[2].numbers.push_back(form_.has_chances ? chance_of(score) : score);
  if (form_.has_ranks) columns_[3].numbers.push_back(static_cast<float>(rank));
}

void PairFile::commit() {
  flush();
  check_mapped_files();
  table_->commit();
}

void PairFile::flush() {
  table_->add(columns_);
  for (OutputColumn& column : columns_) column = {column.name, column.kind};
}

}  // namespace gnntrain
