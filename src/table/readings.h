#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "io/cell_text.h"
#include "table/date_text.h"
#include "table/table.h"

namespace gnntrain {

// The decimal mark or the order of dates of each column whose cells needed one, by the table's dotted key and
// the column's name. They are saved with a model, so that it reads 2.500 or 01/02/2024 as training did, even
// in a table that has no other cell to go by.
class Readings {
 public:
  using Choices = std::map<std::string, std::string>;

  Readings() = default;
  explicit Readings(Choices saved) : choices_(std::move(saved)) {}
  const Choices& choices() const { return choices_; }

  // One column's entry. Without readings, it knows nothing and keeps nothing.
  class Column {
   public:
    Column(Readings* readings, const std::string& section, const Table& table, std::size_t column);

    std::optional<DecimalMark> mark() const;
    std::optional<DateOrder> order() const;
    // Both return their argument.
    DecimalMark keep(DecimalMark mark) const;
    DateOrder keep(DateOrder order) const;

   private:
    bool is(const char* choice) const;

    Readings* readings_;
    std::string key_;
  };

 private:
  Choices choices_;
};

}  // namespace gnntrain
