#pragma once

#include <doctest/doctest.h>

#include "report/html/page.h"
#include "support/errors.h"
#include "support/paths.h"
#include "support/scratch_folder.h"

namespace gnntrain::testing {

// Copies of a made-up run that has every field, to be edited. The first is called `a`.
struct ExampleRuns : ScratchFolder {
  ExampleRuns() { add("a"); }

  void add(std::string_view name) const {
    std::filesystem::create_directories(path() / name);
    std::filesystem::copy(source_folder() / "tests/report/html/example", path() / name);
  }

  void remove(std::string_view name) const { REQUIRE(std::filesystem::remove(path() / name)); }

  void edit(std::string_view name, std::string_view from, std::string_view to) const {
    std::string text = read(name);
    REQUIRE(contains(text, from));
    write(name, text.replace(text.find(from), from.size(), to));
  }

  std::vector<html::Run> runs(const std::vector<std::string>& names = {"a"}) const {
    std::vector<std::filesystem::path> folders;
    for (const std::string& name : names) folders.push_back(path() / name);
    return html::read_runs(folders);
  }

  std::string page(const std::vector<std::string>& names = {"a"}) const { return html::page(runs(names)); }
};

}  // namespace gnntrain::testing
