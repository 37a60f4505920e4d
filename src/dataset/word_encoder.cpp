#include "dataset/word_encoder.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "dataset/column_cells.h"
#include "dataset/lookalikes.h"
#include "dataset/multi_hot.h"
#include "dataset/string_index.h"

namespace gnntrain {
namespace {

class WordEncoder final : public ColumnEncoder {
 public:
  explicit WordEncoder(ColumnSource source) : source_(std::move(source)) {
    if (source_.column.saved == nullptr) return;
    for (const std::string& value : source_.column.saved->recipe.values) vocabulary_.add(value);
  }

  void add(const RowBlock& block) override {
    for (const std::string_view cell : block.texts(source_.column.index)) {
      for_each_word(cell, config(), [&](std::string_view word) { add_word(word); });
      offsets_.push_back(words_.size());
    }
  }

  FeaturePart finish() override {
    if (source_.column.saved != nullptr) return finish_as_saved();
    if (words_.empty()) {
      source_.refuse(0, "has no member in any row",
                     fmt::format("remove it from {}.features", source_.section));
    }
    Recipe recipe{.kind = is_set() ? PartKind::set : PartKind::category,
                  .columns = {source_.name()},
                  .separator = is_set() ? config().separator : "",
                  .buckets = config().buckets.value_or(0)};
    if (!config().buckets) {
      SortedStrings sorted = sort_strings(vocabulary_);
      for (std::uint32_t& word : words_) word = sorted.ranks[word];
      recipe.values = std::move(sorted.strings);
      if (!is_set()) warn_of_lookalikes(recipe.values, source_.table, source_.column.index);
    }
    const std::size_t width = config().buckets.value_or(vocabulary_.size());
    return {{.sparse = multi_hot(width, std::move(offsets_), std::move(words_))}, std::move(recipe)};
  }

 private:
  const FeatureConfig& config() const { return source_.column.config; }
  bool is_set() const { return config().type == FeatureType::set; }

  FeaturePart finish_as_saved() {
    if (unseen_.size() > 0) {
      spdlog::warn(
          "{}: {} has values that training did not see, which count for nothing: {} in {} place{}, such as "
          "{}",
          source_.table.file(), source_.table.describe(source_.column.index), unseen_.size(), unseen_uses_,
          unseen_uses_ == 1 ? "" : "s", quote(unseen_[0]));
    }
    const PartEncoding& saved = *source_.column.saved;
    return {{.sparse = multi_hot(saved.width, std::move(offsets_), std::move(words_))}, saved.recipe};
  }

  void add_word(std::string_view word) {
    const std::optional<std::uint64_t>& buckets = config().buckets;
    if (!buckets && source_.column.saved != nullptr && vocabulary_.find(word) == StringIndex::kAbsent) {
      unseen_.add(word);
      ++unseen_uses_;
      return;
    }
    words_.push_back(buckets ? bucket_of(word, *buckets) : vocabulary_.add(word));
  }

  ColumnSource source_;
  StringIndex vocabulary_;
  StringIndex unseen_;
  std::size_t unseen_uses_ = 0;
  Array<std::uint64_t> offsets_{1};
  Array<std::uint32_t> words_;
};

}  // namespace

std::unique_ptr<ColumnEncoder> word_encoder(ColumnSource source) {
  return std::make_unique<WordEncoder>(std::move(source));
}

}  // namespace gnntrain
