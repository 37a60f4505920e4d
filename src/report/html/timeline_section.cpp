#include <algorithm>
#include <limits>
#include <set>

#include "report/html/sections.h"
#include "report/html/wording.h"

namespace gnntrain::html {
namespace {

constexpr std::size_t kMostSpans = 2000;
constexpr std::size_t kOpenWorkers = 8;

constexpr std::pair<std::string_view, const char*> kPatterns[] = {
    {"read", "read"},         {"sample", "sample"}, {"gather", "gather"},
    {"transfer", "transfer"}, {"compute", "busy"},  {"wait for a batch", "starved"},
    {"evaluate", "evaluate"}};

const char* pattern_of(const Span& span) {
  for (const auto& [name, pattern] : kPatterns) {
    if (span.name == name) return pattern;
  }
  return "blocked";
}

// The whole timeline, or as much of its start as has few enough spans.
double seconds_shown(const Utilization& report) {
  std::vector<double> starts;
  double end = 0;
  for (const Track& track : report.tracks) {
    for (const Span& span : track.spans) {
      starts.push_back(span.start);
      end = std::max(end, span.start + span.seconds);
    }
  }
  if (report.timeline_seconds > 0) end = report.timeline_seconds;
  std::ranges::sort(starts);
  return starts.size() > kMostSpans ? std::min(end, starts[kMostSpans]) : end;
}

std::vector<Span> outermost_first(std::vector<Span> spans, double end) {
  std::erase_if(spans, [&](const Span& span) { return span.start >= end || span.start + span.seconds <= 0; });
  std::ranges::stable_sort(spans, {}, [](const Span& span) { return std::pair(span.start, -span.seconds); });
  return spans;
}

Html track_row(const Track& track, const Axis& axis, std::set<std::string>& names) {
  Html boxes;
  double covered_until = std::numeric_limits<double>::lowest();
  for (const Span& span : outermost_first(track.spans, axis.high)) {
    // By its middle, since rounding lets neighbours overlap a little.
    const bool inside = span.start + span.seconds / 2 < covered_until;
    if (!inside) covered_until = span.start + span.seconds;
    const double left = axis.percent(span.start);
    boxes += markup(R"(<i class="{}{}" style="left:{:.2f}%;width:{:.2f}%" title="{}: {}"></i>)",
                    pattern_of(span), inside ? " inside" : "", left,
                    axis.percent(span.start + span.seconds) - left, span.name, time_text(span.seconds));
    names.insert(span.name);
  }
  return markup("<div class=\"track\"><bdi>{}</bdi><div class=\"lane\">{}</div></div>\n", track.name, boxes);
}

Html key(std::set<std::string> names) {
  Html entries;
  for (const auto& [name, pattern] : kPatterns) {
    if (names.erase(std::string(name)) > 0)
      entries += markup(R"(<li><i class="swatch {}"></i>{}</li>)", pattern, name);
  }
  if (!names.empty()) entries += markup(R"(<li><i class="swatch blocked"></i>other</li>)");
  return markup(R"(<ul class="legend">{}</ul>)", entries);
}

Html timeline(const Run& run) {
  const double seconds = run.utilization ? seconds_shown(*run.utilization) : 0;
  if (seconds <= 0) return {};
  const Axis axis = time_axis(seconds);
  Html open, shut;
  std::size_t workers = 0;
  std::set<std::string> names;
  for (const Track& track : run.utilization->tracks) {
    const bool spare = track.name.starts_with("worker") && ++workers > kOpenWorkers;
    (spare ? shut : open) += track_row(track, axis, names);
  }
  if (names.empty()) return {};
  const std::string cut = seconds < run.utilization->timeline_seconds
                              ? fmt::format("The first {} of {}.", time_text(seconds),
                                            time_text(run.utilization->timeline_seconds))
                              : "";
  return markup(
      R"({}<div class="timeline"><div class="track"><div></div>{}</div>{}{}</div>{})", key(names),
      ruler(axis), open,
      folded(plain(count_text(static_cast<double>(workers - std::min(workers, kOpenWorkers)), "more worker")),
             shut),
      note(cut));
}

}  // namespace

Html timeline_section(Runs runs) {
  return section("A few steps", cards(runs, runs.size() > kFewRuns ? Layout::folded : Layout::stacked,
                                      [](const Run& run) { return timeline(run); }));
}

}  // namespace gnntrain::html
