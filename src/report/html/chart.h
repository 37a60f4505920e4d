// Line charts. The lines are SVG that stretches to any width, and the labels are HTML that
// keeps its size.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/html/axis.h"
#include "report/html/markup.h"

namespace gnntrain::html {

struct Point {
  double x = 0;
  double y = 0;
};

struct Series {
  std::size_t look = 1;  // Picks its colour and dashes.
  std::string name;
  std::vector<Point> points;
  std::optional<double> marked_x;
};

// A few hundred points at most, among them both ends and the extremes of each stretch, so no spike is lost.
std::vector<Point> thinned(std::span<const Point> points);

// Empty if there are no points. All charts run from epoch `first` to `last`, so that they line up.
Html line_chart(std::string_view title, std::span<const Series> lines, double first, double last,
                bool is_loss, std::string_view across = "epoch");

// On these axes. `across` names the first.
Html chart(std::string_view title, std::span<const Series> lines, const Axis& x, const Axis& y,
           std::string_view across);

Html legend(std::span<const Series> lines, std::string_view mark);

}  // namespace gnntrain::html
