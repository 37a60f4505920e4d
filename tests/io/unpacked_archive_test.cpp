#include "io/unpacked_archive.h"

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <optional>

#include "io/file.h"
#include "support/archive_files.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/scratch_folder.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

// TMPDIR is the folder tmp in here, and must be empty again after each test.
struct Unpacking : ScratchFolder {
  Unpacking() {
    if (const char* value = std::getenv("TMPDIR")) former = value;
    fs::create_directory(*this / "tmp");
    setenv("TMPDIR", (*this / "tmp").c_str(), 1);
  }
  ~Unpacking() {
    former ? setenv("TMPDIR", former->c_str(), 1) : unsetenv("TMPDIR");
    CHECK(fs::is_empty(*this / "tmp"));
  }

  std::string refusal(const std::string& bytes) const {
    return error_text<DataError>([&] { const UnpackedArchive archive(write("data.tar", bytes)); });
  }

  std::optional<std::string> former;
  LogCapture log;
};

TEST_CASE_FIXTURE(Unpacking, "an archive's files are private, and a mapping outlasts them") {
  for (const ArchiveKind kind : {ArchiveKind::zip, ArchiveKind::tar, ArchiveKind::tar_gz}) {
    const fs::path path = write("data.zip", archive_bytes(kind, {{"./a/b.txt", "text"}, {"größe", ""}}));
    std::optional<UnpackedArchive> archive(path);
    CHECK(fs::status(archive->folder().parent_path()).permissions() == fs::perms::owner_all);
    CHECK(fs::exists(archive->folder() / "größe"));
    CHECK(archive->with_archive_path(archive->folder() / "a") == (path / "a").string());
    const MappedFile file(archive->folder() / "a/b.txt");
    archive.reset();
    CHECK(file.text() == "text");
  }
}

TEST_CASE_FIXTURE(Unpacking, "a signal removes the unpacked files, and then has its usual effect") {
  const fs::path path = write("data.tar", archive_bytes(ArchiveKind::tar, {{"a/b/c", "1"}, {"a/d", "2"}}));
  for (const int number : {SIGTERM, SIGUSR1}) {
    const pid_t child = fork();
    if (child == 0) {
      std::signal(SIGTERM, SIG_DFL);
      std::signal(SIGUSR1, [](int) { _exit(75); });
      const UnpackedArchive archive(path);
      std::raise(number);
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    CHECK((number == SIGTERM ? WTERMSIG(status) == SIGTERM : WEXITSTATUS(status) == 75));
    CHECK(fs::is_empty(*this / "tmp"));
  }
}

TEST_CASE_FIXTURE(Unpacking, "what a killed process left is removed by a later one, but no folder in use") {
  const fs::path left = write("tmp/gnntrain-unpacked-abcdef/a/b", "1").parent_path().parent_path();
  const PrivateFolder in_use;
  CHECK(fs::exists(left));
  for (const fs::path& folder : {left, in_use.path()})
    fs::last_write_time(folder, fs::file_time_type::clock::now() - std::chrono::hours(24));
  const PrivateFolder later;
  CHECK(!fs::exists(left));
  CHECK(fs::exists(in_use.path()));
}

TEST_CASE_FIXTURE(Unpacking, "no member is written outside the archive's folder") {
  for (const std::string& name : {std::string("a/../../../../out"), (*this / "out").string()}) {
    for (const ArchiveKind kind : {ArchiveKind::zip, ArchiveKind::tar}) {
      CHECK(contains(refusal(archive_bytes(kind, {{"first", "1"}, {name, "2"}})), "would lie outside"));
    }
  }
  const UnpackedArchive linked(
      write("l.tar", archive_bytes(ArchiveKind::tar, {{"up", path().string(), true}, {"up/out", "2"}})));
  CHECK(contains(log.text(), "left out 'up'"));
  CHECK_FALSE(fs::exists(*this / "out"));
}

TEST_CASE_FIXTURE(Unpacking, "members that no folder can hold are the archive's fault") {
  const auto tar = [&](const std::vector<ArchiveMember>& members) {
    return refusal(archive_bytes(ArchiveKind::tar, members));
  };
  CHECK(contains(tar({{"a", "1"}, {"a/b", "2"}}), "inside a member that is a file"));
  CHECK(contains(tar({{"a/b", "2"}, {"a", "1"}}), "has a folder's name"));
  CHECK(contains(tar({{std::string(300, 'n'), "1"}}), "too long a name"));
}

TEST_CASE_FIXTURE(Unpacking, "a truncated or altered archive stops") {
  const std::vector<ArchiveMember> members = {{"a", std::string(5000, 'x')}};
  for (const ArchiveKind kind : {ArchiveKind::zip, ArchiveKind::tar, ArchiveKind::tar_gz}) {
    const std::string bytes = archive_bytes(kind, members);
    CHECK(contains(refusal(bytes.substr(0, bytes.size() / 2)), "data.tar: error"));
  }
  std::string stored = archive_bytes(ArchiveKind::stored_zip, members);
  stored[2000] = 'y';
  CHECK(contains(refusal(stored), "CRC"));
  CHECK(contains(refusal("<html>Not found</html>"), "neither a zip nor a tar"));
}

TEST_CASE_FIXTURE(Unpacking, "an unusable temporary folder is a missing resource") {
  setenv("TMPDIR", (*this / "absent").c_str(), 1);
  const fs::path path = write("a.zip", archive_bytes(ArchiveKind::zip, {{"a", "1"}}));
  CHECK(contains(error_text<ResourceError>([&] { const UnpackedArchive archive(path); }), "set TMPDIR"));
}

}  // namespace
}  // namespace gnntrain::testing
