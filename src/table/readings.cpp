#include "table/readings.h"

namespace gnntrain {

Readings::Column::Column(Readings* readings, const std::string& section, const Table& table,
                         std::size_t column)
    : readings_(readings),
      key_(section + '.' +
           (table.names()[column].empty() ? std::to_string(column) : fold_name(table.names()[column]))) {}

bool Readings::Column::is(const char* choice) const {
  return readings_ != nullptr && readings_->choices_.contains(key_) && readings_->choices_.at(key_) == choice;
}

std::optional<DecimalMark> Readings::Column::mark() const {
  if (is(".")) return DecimalMark::point;
  return is(",") ? std::optional(DecimalMark::comma) : std::nullopt;
}

std::optional<DateOrder> Readings::Column::order() const {
  if (is("dmy")) return DateOrder::day_first;
  return is("mdy") ? std::optional(DateOrder::month_first) : std::nullopt;
}

DecimalMark Readings::Column::keep(DecimalMark mark) const {
  if (readings_ != nullptr)
    readings_->choices_[key_] = std::string(1, mark == DecimalMark::point ? '.' : ',');
  return mark;
}

DateOrder Readings::Column::keep(DateOrder order) const {
  if (readings_ != nullptr) readings_->choices_[key_] = order == DateOrder::day_first ? "dmy" : "mdy";
  return order;
}

}  // namespace gnntrain
