#include "report/html/page.h"

#include "base/error.h"
#include "report/html/sections.h"

namespace gnntrain::html {
namespace {

Html sections(Runs runs) {
  const Html top = runs.size() == 1
                       ? verdict_section(runs) + overview_section(runs)
                       : overview_section(runs) + verdict_section(runs) + differences_section(runs);
  const Html time = stages_section(runs) + ops_section(runs) + timeline_section(runs);
  const Html learning =
      curves_section(runs) + scores_section(runs) + errors_section(runs) + explanation_section(runs);
  // The stage bars of many runs would push their curves several screens down.
  return top + baselines_section(runs) + (runs.size() > kFewRuns ? learning + time : time + learning) +
         config_section(runs);
}

}  // namespace

std::string page(Runs runs) {
  require(!runs.empty(), "a page has no runs");
  const bool alone = runs.size() == 1;
  const std::string title = alone ? runs[0].name : fmt::format("{} runs compared", runs.size());
  return markup(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="gnntrain {0}">
<link rel="icon" href="data:,">
<title>{1} · gnntrain report</title>
<style>{2}</style>
</head>
<body class="{3}">
<header><p class="note">gnntrain report</p><h1><bdi>{1}</bdi></h1></header>
<main>
{4}</main>
</body>
</html>
)",
                GNNTRAIN_VERSION, title, style_sheet(runs.size()), alone ? "alone" : "several",
                sections(runs))
      .source;
}

}  // namespace gnntrain::html
