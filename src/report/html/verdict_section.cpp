#include "report/html/sections.h"
#include "report/html/wording.h"

namespace gnntrain::html {
namespace {

Html status_warning(const Run& run) {
  if (run.status == Status::completed) return {};
  const std::string when =
      run.epochs ? "after epoch " + count_text(run.epochs) : "before the end of its first epoch";
  if (run.status == Status::diverged) {
    return markup(
        R"(<p class="warn">This run failed {}: its loss stopped being finite. Try a lower <code>train.lr</code>.</p>)",
        when);
  }
  return markup(
      R"(<p class="warn">This run is unfinished. Its record ends {}, so it was stopped or is still going.</p>)",
      when);
}

Html headline(const Run& run) {
  return markup(R"(<p class="verdict">{}</p>)",
                run.utilization ? run.utilization->verdict
                                : "This run has no utilization report, so there is no verdict.");
}

Html how_to_measure(const Run& run) {
  // Repeating a run that diverged would fail in the same way.
  if (run.settings.empty() || run.status == Status::diverged)
    return markup("<p>To get one, train again with <code>--report-utilization</code>.</p>");
  const std::string config = (run.folder / "config.yaml").string();
  return markup("<p>To get one, repeat the run:</p>") +
         pasteable(fmt::format("gnntrain {} output.dir=runs/measured --report-utilization",
                               shell_word(config.starts_with('-') ? "./" + config : config)));
}

Html suggestion_item(const Suggestion& suggestion) {
  std::string words;
  for (const std::string& word : suggestion.overrides) words = joined({words, shell_word(word)}, " ");
  Html tags;
  if (suggestion.speedup) {
    tags += markup(R"(<span class="tag gain">{:.{}f}× as fast, predicted</span>)", *suggestion.speedup,
                   std::size_t{*suggestion.speedup < 1.5 ? 2U : 1U});
  }
  if (suggestion.changes_results || suggestion.changes_rounding) {
    tags += markup(R"(<span class="tag warn">changes {}</span>)",
                   suggestion.changes_results ? "results" : "rounding");
  }
  return markup(R"(<li><div class="override">{}{}</div>{}</li>)", pasteable(words), tags,
                note(suggestion.why));
}

Html advice(const Run& run) {
  const Utilization& report = *run.utilization;
  if (report.advice.empty()) return markup("<p>No change of settings is predicted to help.</p>");

  Html items;
  for (const Suggestion& suggestion : report.advice) items += suggestion_item(suggestion);
  return markup(R"(<h4>Try one of these on the command line</h4><ol class="advice">{}</ol>)", items);
}

Html explanation(const Run& run) {
  if (!run.utilization) return how_to_measure(run);
  Html findings;
  for (const std::string& finding : run.utilization->findings) findings += markup("<li>{}</li>", finding);
  Html all = findings.empty() ? Html() : markup(R"(<ul class="findings">{}</ul>)", findings);
  all += advice(run);
  if (!run.utilization->gpu_outlook.empty())
    all += markup("<h4>Would a GPU help?</h4><p>{}</p>", run.utilization->gpu_outlook);
  return all;
}

}  // namespace

Html verdict_section(Runs runs) {
  return section(runs.size() == 1 ? "Verdict" : "Verdicts",
                 cards(runs, Layout::side_by_side, [&](const Run& run) {
                   const Html more = explanation(run);
                   const char* summary = run.utilization ? "Findings and advice" : "How to get one";
                   return status_warning(run) + headline(run) +
                          (runs.size() > kFewRuns ? folded(plain(summary), more) : more);
                 }));
}

}  // namespace gnntrain::html
