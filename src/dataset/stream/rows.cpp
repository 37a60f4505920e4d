#include "dataset/stream/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "table/column_cells.h"

namespace gnntrain {
namespace {

// Adds the rows of one side, a block at a time.
class Encoder {
 public:
  Encoder(const Rows& rows, const RowPiece& piece, Split side, std::span<UnseenValues> unseen)
      : rows_(rows),
        unseen_(unseen),
        piece_(piece),
        side_(side),
        dense_width_(rows.dense_width()),
        fields_(rows.is_set.size()) {
    const std::size_t count = piece.on(side);
    out_ = {.dense = Array<float>(count * dense_width_),
            .words = Array<std::uint32_t>(count * fields_),
            .nodes = Array<NodeId>(count * rows.node_types.size())};
  }

  void add(const RowChunk& chunk) {
    kept_.clear();
    for (std::uint32_t row = 0; row < chunk.sides.size(); ++row) {
      if (chunk.sides[row] == side_) kept_.push_back(row);
    }
    if (kept_.empty()) return;
    if (out_.count + kept_.size() > piece_.on(side_)) refuse_changed();
    std::size_t field = 0;
    for (std::size_t at = 0; at < chunk.columns.features.size(); ++at) {
      const PartEncoding& part = rows_.encoding().parts[at];
      if (part.sparse) {
        add_words(chunk.columns.features[at], chunk.block, at, field++);
      } else {
        add_numbers(chunk.columns.features[at], chunk.block, at);
      }
    }
    for (std::size_t at = 0; at < chunk.columns.nodes.size(); ++at) {
      found_.resize(chunk.block.size());
      const StringIndex& ids = rows_.node_ids[rows_.node_types[at]];
      const std::span<const std::string_view> cells = chunk.block.texts(chunk.columns.nodes[at]);
      ids.find(cells, found_);
      spread(out_.nodes, chunk.columns.nodes.size(), at, [&](std::size_t row) {
        return found_[row] != kNoValue ? found_[row] : find_id(ids, cells[row]);
      });
    }
    add_answers(chunk);
    out_.count += kept_.size();
  }

  EncodedRows finish() {
    if (out_.count != piece_.on(side_)) refuse_changed();
    return std::move(out_);
  }

 private:
  [[noreturn]] void refuse_changed() const { throw changed_file_error(rows_.source.path(piece_.file)); }

  template <class T, class Value>
  void spread(Array<T>& values, std::size_t width, std::size_t column, const Value& value_of) const {
    for (std::size_t at = 0; at < kept_.size(); ++at)
      values[(out_.count + at) * width + column] = value_of(kept_[at]);
  }

  void add_numbers(const ColumnSource& source, const RowBlock& block, std::size_t feature) {
    const PartEncoding& part = rows_.encoding().parts[feature];
    values_.resize(block.size() * part.width);
    rows_.transforms[feature].read_dense(source, block, values_);
    for (std::size_t at = 0; at < part.width; ++at)
      spread(out_.dense, dense_width_, part.first + at,
             [&](std::size_t row) { return values_[row * part.width + at]; });
  }

  void add_words(const ColumnSource& source, const RowBlock& block, std::size_t feature, std::size_t field) {
    const ColumnTransform& transform = rows_.transforms[feature];
    UnseenValues* unseen = unseen_.empty() ? nullptr : &unseen_[feature];
    const std::uint32_t first = low_word(rows_.encoding().parts[feature].first - dense_width_);
    const std::span<const std::string_view> cells = block.texts(source.column.index);
    if (!rows_.is_set[field]) {
      found_.resize(cells.size());
      transform.read_category(cells, found_, unseen);
      return spread(out_.words, fields_, field, [&](std::size_t row) {
        return found_[row] == kNoValue ? kNoValue : first + found_[row];
      });
    }
    spread(out_.words, fields_, field, [&](std::size_t row) {
      transform.read_set(cells[row], source.column.config, found_, unseen);
      return store_members(first);
    });
  }

  std::uint32_t store_members(std::uint32_t first) {
    const std::size_t place = out_.members.size();
    if (place + found_.size() >= UINT32_MAX)
      throw ResourceError("the sets of the rows that are read together have too many members",
                          "lower data.rows.shuffle_buffer");
    out_.members.push_back(low_word(found_.size()));
    for (const std::uint32_t member : found_) out_.members.push_back(first + member);
    return low_word(place);
  }

  void add_answers(const RowChunk& chunk) {
    const RowColumns& columns = chunk.columns;
    const RowBlock& block = chunk.block;
    for (const std::uint32_t row : kept_) {
      if (!columns.label) {
        out_.ids.push_back(columns.id ? std::string(block.texts(*columns.id)[row])
                                      : std::to_string(piece_.rows_before + block.first_row() + row));
        continue;
      }
      if (columns.group && side_ != Split::train)
        out_.groups.push_back(group_key(block.texts(*columns.group)[row]));
      if (chunk.classes.empty()) {
        out_.targets.push_back(rows_.survey.encoding.scale.output_for(chunk.numbers[row]));
        continue;
      }
      const std::size_t label =
          std::min<std::size_t>(rows_.classes.find(chunk.classes[row]), rows_.classes.size());

      out_.labels.push_back(static_cast<std::int32_t>(label));
    }
  }

  const Rows& rows_;
  std::span<UnseenValues> unseen_;
  const RowPiece& piece_;
  Split side_;
  std::size_t dense_width_;
  std::size_t fields_;
  EncodedRows out_;
  std::vector<std::uint32_t> kept_;
  std::vector<std::uint32_t> found_;
  std::vector<float> values_;
};

}  // namespace

Rows::Rows(RowSource files, RowSurvey found) : source(std::move(files)), survey(std::move(found)) {
  for (const PartEncoding& part : encoding().parts) {
    if (part.sparse) is_set.push_back(part.recipe.kind != PartKind::category);
    if (part.sparse) is_text.push_back(part.recipe.kind == PartKind::text);
    transforms.emplace_back(part);
  }
}

std::uint64_t Rows::count(Split side) const {
  std::uint64_t sum = 0;
  for (const RowPiece& piece : survey.pieces) sum += piece.on(side);
  return sum;
}

EncodedRows Rows::read(const RowPiece& piece, Split side, std::span<UnseenValues> unseen) const {
  Encoder encoder(*this, piece, side, unseen);
  source.scan(piece, [&](const RowChunk& chunk) { encoder.add(chunk); });
  EncodedRows rows = encoder.finish();
  if (!change) return rows;
  if (change->first < dense_width()) {
    change_columns<float>(rows.dense, dense_width(), *change, 0);
    return rows;
  }
  ColumnChange of_words = *change;
  of_words.width = 1;
  of_words.first = static_cast<std::size_t>(std::ranges::count_if(
      encoding().parts, [&](const PartEncoding& part) { return part.sparse && part.first < change->first; }));
  const std::uint32_t none = is_set[of_words.first] ? low_word(rows.members.size()) : kNoValue;
  rows.members.push_back(0);
  change_columns<std::uint32_t>(rows.words, is_set.size(), of_words, none);
  return rows;
}

}  // namespace gnntrain
