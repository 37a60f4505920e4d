// The manual cannot go stale: its terminal sessions are replayed, and its links are followed.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <cstdlib>
#include <regex>
#include <set>
#include <span>
#include <sstream>

#include "cli/manual_pages.h"
#include "support/errors.h"
#include "support/scratch_folder.h"
#include "table/formats/columnar_module.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

// A line of output, without its timings and its alignment. Vector units round differently, so its decimals
// need only be near.
class OutputLine {
 public:
  explicit OutputLine(const std::string& line) {
    static const std::regex timing(R"([0-9.]+ m?s\b)");
    static const std::regex spaces(" +");
    static const std::regex decimal(R"([-+]?[0-9]+\.[0-9]+(e[-+][0-9]+)?)");
    const std::string text = std::regex_replace(' ' + std::regex_replace(line, timing, "TIME"), spaces, " ");
    words_ = std::regex_replace(text, decimal, "DECIMAL");
    for (std::sregex_iterator at(text.begin(), text.end(), decimal), end; at != end; ++at)
      decimals_.push_back(std::stod(at->str()));
  }

  bool is_gap() const { return words_ == " ..."; }
  bool is_like(const OutputLine& other) const {
    return words_ == other.words_ &&
           std::ranges::equal(decimals_, other.decimals_,
                              [](double own, double others) { return std::abs(own - others) <= 0.005; });
  }

 private:
  std::string words_;
  std::vector<double> decimals_;
};

bool lines_match(std::span<const OutputLine> shown, std::span<const OutputLine> printed) {
  if (shown.empty()) return printed.empty();
  if (shown[0].is_gap())
    return lines_match(shown.subspan(1), printed) ||
           (!printed.empty() && lines_match(shown, printed.subspan(1)));
  return !printed.empty() && shown[0].is_like(printed[0]) &&
         lines_match(shown.subspan(1), printed.subspan(1));
}

bool output_matches(const std::string& shown, const std::string& printed) {
  const auto lines_in = [](const std::string& text) {
    std::vector<OutputLine> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.emplace_back(line);
    return lines;
  };
  return lines_match(lines_in(shown), lines_in(printed));
}

// A reader's shell in an empty folder, with gnntrain on its path and no GPU.
class ReadersShell {
 public:
  void save(const CodeBlock& config) const { folder_.write(config.file_name(), config.text); }

  void expect(const std::string& command, const std::string& shown) const {
    const std::string folder = fs::canonical(folder_.path()).string();
    aside_.write("command", fmt::format("export CUDA_VISIBLE_DEVICES= LC_ALL=C SHARE='{}' PATH='{}':$PATH\n"
                                        "cd '{}'\n{}\n",
                                        source_folder().string(), build_folder().string(), folder, command));
    const int status = std::system(
        fmt::format("cd '{}' && bash -eo pipefail command >out 2>err", aside_.path().string()).c_str());
    std::string printed = aside_.read("out");
    for (std::size_t at = printed.find(folder); at != std::string::npos; at = printed.find(folder))
      printed.replace(at, folder.size(), "...");

    const std::string log = aside_.read("err");
    INFO("$ ", command, "\nThe page shows:\n", shown, "It printed:\n", printed, "It logged:\n", log);
    REQUIRE(status == 0);
    CHECK(output_matches(shown, printed));
  }

 private:
  ScratchFolder folder_;
  ScratchFolder aside_;
};

// Types the commands of the page's console blocks, and returns their number.
std::size_t replay(const fs::path& page) {
  INFO(page.filename().string());
  const ReadersShell shell;
  std::size_t commands = 0;
  for (const CodeBlock& block : read_page(page).blocks) {
    if (!block.file_name().empty()) shell.save(block);
    if (block.language != "console") continue;
    REQUIRE(block.text.starts_with("$ "));
    for (std::size_t at = 0; at < block.text.size(); ++commands) {
      const std::size_t output = block.text.find('\n', at) + 1;
      const std::size_t next = std::min(block.text.find("\n$ ", at), block.text.size() - 1) + 1;
      shell.expect(block.text.substr(at + 2, output - at - 3), block.text.substr(output, next - output));
      at = next;
    }
  }
  return commands;
}

// As GitHub makes them of the headings.
std::set<std::string> anchors_of(const fs::path& page) {
  std::set<std::string> anchors;
  for (const std::string& line : read_page(page).prose) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ') anchor += '-';
      if (std::isalnum(letter) != 0 || letter == '-' || letter == '_')
        anchor += static_cast<char>(std::tolower(letter));
    }
    std::string unique = anchor;
    for (int repeat = 1; anchors.contains(unique); ++repeat) unique = fmt::format("{}-{}", anchor, repeat);
    anchors.insert(unique);
  }
  return anchors;
}

std::vector<std::string> relative_links_of(const fs::path& page) {
  std::vector<std::string> links;
  for (const std::string& line : read_page(page).prose) {
    for (std::size_t at = line.find("]("); at != std::string::npos; at = line.find("](", at + 1)) {
      const bool is_code = std::ranges::count(line.substr(0, at), '`') % 2 == 1;
      const std::string link = line.substr(at + 2, line.find(')', at) - at - 2);
      if (!is_code && !contains(link, "://")) links.push_back(link);
    }
  }
  return links;
}

bool link_resolves(const fs::path& page, const std::string& link) {
  const std::size_t mark = link.find('#');
  const fs::path target = mark == 0 ? page : page.parent_path() / link.substr(0, mark);
  return fs::exists(target) &&
         (mark == std::string::npos || anchors_of(target).contains(link.substr(mark + 1)));
}

}  // namespace

TEST_CASE("the tutorial on classifying nodes prints what it shows") {
  CHECK(replay(source_folder() / "docs/tutorial-nodes.md") >= 10);
}

TEST_CASE("the tutorial on forecasting prints what it shows") {
  CHECK(replay(source_folder() / "docs/tutorial-forecast.md") >= 10);
}

TEST_CASE("the README and the guides print what they show") {
  CHECK(replay(source_folder() / "README.md") > 0);
  for (const std::string guide : {"edges", "graphs", "links", "predict", "related-tables", "tasks"})
    CHECK(replay(source_folder() / "docs" / (guide + ".md")) > 0);
  // Without Parquet the click log is CSV, whose rows are shuffled differently.
  if (has_columnar_module()) CHECK(replay(source_folder() / "docs/rows.md") > 0);
}

TEST_CASE("shown output may differ only in gaps, alignment, timings and last digits") {
  const std::string printed = "Kept epoch 7.\n  auc   0.8614 -9.93e-04\nTook 2.7 s.\n";
  CHECK(output_matches("Kept epoch 7.\nauc 0.8630 0.0011\nTook 950 ms.\n", printed));
  CHECK(output_matches("...\nauc 0.8614 -0.001\n...\n", printed));
  CHECK_FALSE(output_matches("...\nauc 0.8714 -0.001\n...\n", printed));
  CHECK_FALSE(output_matches("...\nmae 0.8614 -0.001\n...\n", printed));
  CHECK_FALSE(output_matches("Kept epoch 8.\n...\n", printed));
  CHECK_FALSE(output_matches("Kept epoch 7.\n", printed));
  CHECK_FALSE(output_matches("...\nTook 2.7 s.\n...\nKept epoch 7.\n...\n", printed));
}

TEST_CASE("every relative link in the Markdown files leads to a file, and to a heading in it") {
  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(source_folder())) files.push_back(file);
  for (const char* folder : {"bench", "datasets", "docs", "tests"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(source_folder() / folder))
      files.push_back(file);
  }
  std::size_t links = 0;
  for (const fs::path& page : files) {
    if (page.extension() != ".md") continue;
    for (const std::string& link : relative_links_of(page)) {
      CHECK_MESSAGE(link_resolves(page, link), page.string(), " links to ", link);
      ++links;
    }
  }
  CHECK(links > 100);
  CHECK_FALSE(link_resolves(source_folder() / "README.md", "docs/data.md#no-such-heading"));
  CHECK_FALSE(link_resolves(source_folder() / "README.md", "docs/no-such-page.md"));
}

TEST_CASE("the manual's index lists every page") {
  const fs::path index = source_folder() / "docs/README.md";
  const std::vector<std::string> links = relative_links_of(index);
  for (const fs::path& page : manual_pages()) {
    const std::string name = page.filename().string();
    if (name != "README.md") CHECK_MESSAGE(std::ranges::count(links, name) > 0, name);
  }
}

}  // namespace gnntrain::testing
