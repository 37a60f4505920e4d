#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "cli/workplace.h"
#include "support/archive_files.h"
#include "support/numpy_files.h"

namespace gnntrain::testing {
namespace {

// Sanitizers reserve far more than any cap.
#ifdef __SANITIZE_ADDRESS__
constexpr const char* kCaps = "timeout 120";
#else
constexpr const char* kCaps = "ulimit -d 1000000; ulimit -t 20;";
#endif

void expect_refusal(const Workplace& place, const std::string& arguments, int status,
                    const std::string& cause) {
  const Reply reply = place.run(arguments + " runtime.threads=2", kCaps);
  INFO(arguments, ": ", reply.err.substr(0, 500));
  CHECK(reply.status == status);
  CHECK(contains(reply.err, cause));
  CHECK(reply.err.size() < 2000);
}

// A zstd frame of blocks that each repeat one byte 128 K times.
std::string zstd_of(std::string_view start, std::size_t blocks, char byte) {
  const auto block = [](std::size_t size, unsigned kind, bool is_last) {
    const std::size_t head = size << 3U | kind << 1U | (is_last ? 1U : 0U);
    return std::string{static_cast<char>(head), static_cast<char>(head >> 8U),
                       static_cast<char>(head >> 16U)};
  };
  std::string frame =
      std::string("\x28\xB5\x2F\xFD\x00\x38", 6) + block(start.size(), 0, false).append(start);
  for (std::size_t left = blocks; left > 0; --left) frame += block(std::size_t{1} << 17, 1, left == 1) + byte;
  return frame;
}

}  // namespace

TEST_CASE("a config that is too large, too deep or full of aliases is refused within bounds") {
  const Workplace place;
  place.write("large.yaml", std::string(std::size_t{17} << 20, '#'));
  expect_refusal(place, "large.yaml", 2, "too large");
  place.write("deep.yaml", "seed: " + std::string(100'000, '['));
  expect_refusal(place, "deep.yaml", 2, "deep.yaml");
  std::string laughs = "a0: &a0 [1, 1]\n";
  for (int level = 1; level < 30; ++level)
    laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
  place.write("laughs.yaml", laughs);
  expect_refusal(place, "laughs.yaml", 2, "aliases");
}

TEST_CASE("a table with an endless row, or that expands without bound, is refused within bounds") {
  const Workplace place;
  place.write("edges.csv", "source,target\na,b\n");
  place.write("tables.yaml", "data: {nodes: {path: nodes, id: id, label: label}, edges: edges.csv}\n");
  const auto expect = [&](const std::string& content, const std::string& cause) {
    place.write("nodes", content);
    expect_refusal(place, "tables.yaml", 3, cause);
  };
  expect("id,label" + std::string(20'000'000, ',') + "x\na,1\n", "over 1000000 cells");
  expect("id,label\na,1\nb," + std::string(70'000'000, 'x') + '\n', "over 64 MB");
  expect(zstd_of("id,label\n", 16'000, '\n'), "expands to over");
  place.write("bomb.tar.zst", zstd_of("x", 16'000, 0));
  expect_refusal(place, "small.yaml data.path=bomb.tar.zst", 3, "expands to over");
}

TEST_CASE("an archive of too many files is refused before any is unpacked") {
  const Workplace place;
  std::vector<ArchiveMember> members;
  while (members.size() <= 100'000) members.push_back({fmt::format("{}.txt", members.size())});
  place.write("many.tar", archive_bytes(ArchiveKind::tar, members));
  expect_refusal(place, "small.yaml data.path=many.tar", 3, "over 100000 files");
}

TEST_CASE("buckets and vocabularies are planned for before they are allocated") {
  const Workplace place;
  std::string rows = "id,user,label\n";
  for (int row = 0; row < 40'000; ++row) rows += fmt::format("{0},user-{0:040},{1}\n", row, row % 2);
  place.write("rows.csv", rows);
  place.write("edges.csv", "source,target\n0,1\n");
  place.write("nodes.yaml",
              "data: {edges: edges.csv, nodes: {path: rows.csv, label: label, features: {user: {type: "
              "category, buckets: 4000000000}}}}");
  for (const std::string command : {"check ", ""})
    expect_refusal(place, command + "nodes.yaml runtime.memory_limit=1GB", 4, "for weights");
  place.write("rows.yaml", "data: {rows: {path: rows.csv, label: label, features: {user: category}}}");
  CHECK(contains(place.run("check rows.yaml").out, "vocabularies"));
}

TEST_CASE("a header that claims more than its file holds allocates nothing") {
  const Workplace place;
  place.write("few.mtx", "%%MatrixMarket matrix coordinate pattern general\n4000000000 4000000000 1\n1 2\n");
  expect_refusal(place, "small.yaml data.path=few.mtx task.type=link_prediction", 3, "only 1 entries");
  REQUIRE(place.run("small.yaml").status == 0);
  const std::string header =
      R"({"w":{"dtype":"F32","shape":[1000000000000],"data_offsets":[0,4000000000000]}})";
  place.write("runs/small/model.safetensors",
              fmt::format("{:c}{}{}", static_cast<char>(header.size()), std::string(7, 0), header));
  expect_refusal(place, "eval runs/small", 3, "model.safetensors");
  place.write("graph/x.npy", npy_floats({1, 2}, {600, 4'000'000'000}));
  expect_refusal(place, "small.yaml --overwrite", 3, "x.npy");
  place.write("graph/x.npy", npy_floats({}, {4'000'000'000, 0}));
  expect_refusal(place, "small.yaml --overwrite task.type=link_prediction", 3, "nodes are announced");
}

}  // namespace gnntrain::testing
