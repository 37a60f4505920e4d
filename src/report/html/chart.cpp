#include "report/html/chart.h"

#include <algorithm>
#include <limits>
#include <set>

#include "report/html/axis.h"
#include "report/html/parts.h"
#include "report/html/wording.h"

namespace gnntrain::html {
namespace {

constexpr std::size_t kStretches = 150;

Html dot(const Series& series, Point point, bool marked, const Axis& x, const Axis& y,
         std::string_view across) {
  return markup(R"(<i class="{} {}" style="left:{:.2f}%;bottom:{:.2f}%" title="{}: {} at {} {}"></i>)",
                marked ? "dot best" : "dot", look_classes(series.look), x.percent(point.x),
                y.percent(point.y), series.name, score_text(point.y), across,
                point.x < 1 ? score_text(point.x) : count_text(point.x));
}

Html dots(const Series& series, const Axis& x, const Axis& y, std::string_view across) {
  const auto marked =
      std::ranges::find_if(series.points, [&](Point point) { return point.x == series.marked_x; });
  if (marked != series.points.end()) return dot(series, *marked, true, x, y, across);
  return series.points.size() == 1 ? dot(series, series.points[0], false, x, y, across) : Html();
}

Html line(const Series& series, const Axis& x, const Axis& y) {
  if (series.points.size() < 2) return {};
  Html points;
  for (const Point point : thinned(series.points)) {
    points += markup("{:.0f},{:.0f} ", 20 * x.percent(point.x), 20 * (100 - y.percent(point.y)));
  }
  return markup(R"(<polyline class="{}" points="{}"><title>{}</title></polyline>)", look_classes(series.look),
                points, series.name);
}

}  // namespace

std::vector<Point> thinned(std::span<const Point> points) {
  if (points.size() <= 2 * kStretches) return {points.begin(), points.end()};
  std::set<const Point*> kept = {&points.front(), &points.back()};
  for (std::size_t index = 0; index < kStretches; ++index) {
    const auto [least, most] =
        std::ranges::minmax_element(points.data() + index * points.size() / kStretches,
                                    points.data() + (index + 1) * points.size() / kStretches, {}, &Point::y);
    kept.insert({least, most});
  }
  std::vector<Point> result;
  for (const Point* point : kept) result.push_back(*point);
  return result;
}

Html line_chart(std::string_view title, std::span<const Series> lines, double first, double last,
                bool is_loss, std::string_view across) {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (const Series& series : lines) {
    for (const Point point : series.points) {
      least = std::min(least, point.y);
      most = std::max(most, point.y);
    }
  }
  if (least > most) return {};
  return chart(title, lines, epoch_axis(first, last), value_axis(least, most, is_loss), across);
}

Html chart(std::string_view title, std::span<const Series> lines, const Axis& x, const Axis& y,
           std::string_view across) {
  Html grid, strokes, marks;
  std::size_t widest = 0;
  for (const Tick& tick : y.ticks) {
    grid += markup(R"(<div class="level" style="bottom:{:.2f}%"><span>{}</span></div>)",
                   y.percent(tick.value), tick.label);
    widest = std::max(widest, tick.label.size());
  }
  for (const Series& series : lines) {
    strokes += line(series, x, y);
    marks += dots(series, x, y, across);
  }
  return markup(
      R"(<figure class="card chart" style="--gutter:{0}ch"><h3>{1}{2}</h3><div class="plot">{3})"
      R"(<svg viewBox="0 0 2000 2000" preserveAspectRatio="none" role="img" aria-label="{1} by {7}">)"
      R"({4}</svg>{5}</div>{6}<p class="note">{7}</p></figure>)",
      widest + 1, title, y.logarithmic ? ", on a log scale" : "", grid, strokes, marks, ruler(x), across);
}

Html legend(std::span<const Series> lines, std::string_view mark) {
  Html entries;
  for (const Series& series : lines) {
    entries += markup(R"(<li class="{}" tabindex="0"><svg width="30" height="10" aria-hidden="true">)"
                      R"(<polyline points="1,5 29,5"/></svg><bdi>{}</bdi></li>)",
                      look_classes(series.look), series.name);
  }
  if (!mark.empty()) entries += markup(R"(<li><i class="dot best"></i>{}</li>)", mark);
  return markup(R"(<ul class="legend">{}</ul>)", entries);
}

}  // namespace gnntrain::html
