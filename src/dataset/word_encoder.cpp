#include "dataset/word_encoder.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "dataset/lookalikes.h"
#include "dataset/multi_hot.h"
#include "dataset/string_index.h"
#include "io/list_text.h"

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
      if (is_set()) {
        add_members(cell);
      } else {
        add_word(cell);
      }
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

  void add_members(std::string_view cell) {
    if (parse_member_list(cell, members_)) {
      for (const std::string& member : members_) add_word(member);
      return;
    }
    const std::string& separator = config().separator;
    for (std::size_t begin = 0; begin < cell.size();) {
      const std::size_t end = std::min(cell.find(separator, begin), cell.size());
      const std::string_view member = trim(cell.substr(begin, end - begin));
      if (!member.empty()) add_word(member);
      begin = end + separator.size();
    }
  }

  void add_word(std::string_view word) {
    const std::optional<std::uint64_t>& buckets = config().buckets;
    if (!buckets && source_.column.saved != nullptr && vocabulary_.find(word) == StringIndex::kAbsent) {
      unseen_.add(word);
      ++unseen_uses_;
      return;
    }
    words_.push_back(buckets ? static_cast<std::uint32_t>(XXH3_64bits(word.data(), word.size()) % *buckets)
                             : vocabulary_.add(word));
  }

  ColumnSource source_;
  std::vector<std::string> members_;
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
