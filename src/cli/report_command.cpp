#include <fmt/core.h>

#include "base/error.h"
#include "base/number_text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "io/file.h"
#include "io/output_guard.h"
#include "report/html/page.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

bool is_page(const fs::path& path) { return path.extension() == ".html" || path.extension() == ".htm"; }

// A run writes no page, so any other name in its folder may be one of its files, now or once it ends.
bool belongs_to(const fs::path& run, const fs::path& target) {
  const fs::path inside = target.lexically_relative(fs::canonical(run));
  if (!is_page(target) && *inside.begin() != "..") return true;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(run, ignored)) {
    if (!is_page(entry.path()) && fs::equivalent(entry.path(), target, ignored)) return true;
  }
  return false;
}

// Links are followed, since the rename that writes the page would replace them.
fs::path checked_target(const fs::path& out, const std::vector<fs::path>& runs) {
  const Place place = {out.string()};
  if (!out.has_filename() || (fs::exists(out) && !fs::is_regular_file(out))) {
    throw ConfigError(place, "--out does not name a regular file",
                      "name the page to write, such as report.html");
  }
  fs::path target = fs::weakly_canonical(fs::absolute(out));
  for (const fs::path& run : runs) {
    if (!belongs_to(run, target)) continue;
    throw ConfigError(place, fmt::format("the page could overwrite a file of the run {}", run.string()),
                      "choose a new name that ends in .html");
  }
  return target;
}

}  // namespace

void run_report(const ReportOptions& options) {
  const std::vector<fs::path> folders = html::with_runs_of_sweeps(options.runs);
  const std::vector<html::Run> runs = html::read_runs(folders);
  const fs::path target = checked_target(options.out, folders);
  guard_output(target, {}, [&](std::string_view start) {
    return is_page(target) || start.starts_with("<!DOCTYPE html>");
  });
  write_file(target, html::page(runs));
  print_result(
      fmt::format("Wrote a page about {} to {}.\n", counted(runs.size(), "run"), options.out.string()));
}

}  // namespace gnntrain
