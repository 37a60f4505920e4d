#include "table/date_text.h"

#include <doctest/doctest.h>

#include <string>

namespace gnntrain {
namespace {

constexpr double kFifthOfMarch2024 = 19787;

double days(std::string_view text) { return parse_date(text, DateOrder::day_first).value_or(-1); }

TEST_CASE("the usual spellings of a date give one day") {
  for (const std::string text :
       {"2024-03-05", "2024/3/5", "05.03.2024", "05.03.24", "5/3/24", "05-03-2024", "5-Mar-24",
        "5 March 2024", "Mar 5, 2024", "Tuesday, March 5, 2024", "2024-03-05 00:00:00.000"}) {
    CAPTURE(text);
    CHECK(days(text) == kFifthOfMarch2024);
  }
  CHECK(parse_date("3/5/2024", DateOrder::month_first).value() == kFifthOfMarch2024);
}

TEST_CASE("a time of day and its zone count") {
  for (const std::string text : {"2024-03-05T18:00:00Z", "2024-03-05 6:00 PM", "2024-03-05T19:30+01:30",
                                 "2024-03-05 18:00:00 UTC", "Tue, 05 Mar 2024 13:00:00 -0500"}) {
    CAPTURE(text);
    CHECK(days(text) == kFifthOfMarch2024 + 0.75);
  }
}

TEST_CASE("versions, codes and days that do not exist are no dates") {
  for (const std::string text :
       {"1.2.24", "10.0.0.1", "12-11-10", "2023-02-29", "2024-03-05x", "May", "20240305"}) {
    CAPTURE(text);
    CHECK(days(text) == -1);
  }
}

}  // namespace
}  // namespace gnntrain
