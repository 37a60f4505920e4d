#include "io/table_files.h"

#include <doctest/doctest.h>

#include <string>

#include "support/scratch_folder.h"

namespace gnntrain {
namespace {

TEST_CASE("two stars in a glob stand for any number of folders, and give each file once") {
  const testing::ScratchFolder folder;
  for (const char* name : {"d/1.csv", "d/x/2.csv", "d/x/y[1]/3.csv", "d/z.csv/4.csv", "d/x/notes.txt",
                           "d/_temporary/5.csv", "d/.old/6.csv"})
    folder.write(name, "a\n");
  const auto names = [&](const char* pattern) {
    std::string text;
    for (const std::filesystem::path& file : table_files(std::vector{folder / pattern}))
      text += file.filename().string() + ' ';
    return text;
  };
  CHECK(names("d/**/*") == "1.csv 2.csv notes.txt 3.csv 4.csv ");
  CHECK(names("d/**") == names("d/**/*"));
  CHECK(names("*/**/y*/**/*.csv") == "3.csv ");
  std::filesystem::create_directory_symlink(folder / "d", folder / "d/x/again");
  CHECK(names("d/**/*.csv") == "1.csv 2.csv 3.csv 4.csv ");
}

}  // namespace
}  // namespace gnntrain
