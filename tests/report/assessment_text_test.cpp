#include <doctest/doctest.h>

#include "report/reports.h"

namespace gnntrain::testing {

TEST_CASE("a gain and its interval have one notation") {
  const auto line = [](const Gain& gain) {
    const GainText text = gain_text(gain);
    return text.value + ' ' + text.low + ' ' + text.high;
  };
  CHECK(line({0.0042, ScoreRange{-0.000993, 0.0097}}) == "0.0042 -0.0010 0.0097");
  CHECK(line({0, ScoreRange{-0.0002, 0.0003}}) == "0.00e+00 -2.00e-04 3.00e-04");
  CHECK(line({9000, ScoreRange{500, 17'500}}) == "9.00e+03 5.00e+02 1.75e+04");
  CHECK(line({0.25}) == "0.2500 - -");
}

}  // namespace gnntrain::testing
