#include "dataset/cache.h"

#include <doctest/doctest.h>

#include <fstream>

#include "io/mappings.h"
#include "support/archive_files.h"
#include "support/data_files.h"
#include "support/numpy_files.h"
#include "support/values.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNodeText = "id,label,size,color\na,x,1,red\nb,y,2,blue\nc,x,4,red\n";

struct Cached : DataFiles {
  Cached() {
    nodes(kNodeText);
    edges("source,target\na,b\nb,c\n");
  }

  DataConfig with_cache(Keys keys) const {
    keys.push_back("cache_dir=" + (*this / "cache").string());
    return config(keys);
  }
  CachedData import(const Keys& keys = {}, CacheCheck check = CacheCheck::header) const {
    return import_cached({with_cache(keys)}, check);
  }
  // Checks that the next import hits.
  bool misses(const Keys& keys = {}) const {
    const bool was_imported = import(keys).was_imported;
    CHECK(!import(keys).was_imported);
    return was_imported;
  }
  std::ptrdiff_t slots() const { return std::distance(fs::directory_iterator(*this / "cache"), {}); }

  void write_numpy() const {
    write("config.yaml", "data: {path: set}\n");
    write("set/edge_index.npy", npy_integers({0, 1, 2, 1, 2, 0}, {2, 3}));
    write("set/x.npy", npy_floats({1, 2, 3, 4, 5, 6}, {3, 2}));
    write("set/y.npy", npy_integers({0, 1, 0}));
  }
};

void flip_byte(const fs::path& path, std::streamoff offset) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(offset).get();
  file.seekp(offset).put(static_cast<char>(byte ^ 1));
}

TEST_CASE_FIXTURE(Cached, "a hit gives what an import gives, mapped, and repeats its warnings") {
  edges("source,target,w\na,b,2\nb,c,3\nz,a,1\n");
  const Keys keys = {"edges.unknown_nodes=drop", "edges.weight=w", "nodes.embedding=4"};
  REQUIRE(import(keys).was_imported);
  Keys uncached = keys;
  uncached.emplace_back("cache=false");
  const Dataset expected = import(uncached).dataset;
  const LogCapture later;
  const auto [dataset, entry, was_imported] = import(keys, CacheCheck::everything);
  CHECK(!was_imported);
  CHECK(contains(later.text(), "warning: " + (*this / "edges.csv").string() + ":4: the id 'z'"));
  CHECK(neighbors_of(dataset) == neighbors_of(expected));
  CHECK(values_of(dataset.graph.weights()) == std::vector{2.0F, 3.0F});
  CHECK(features_of(dataset) == features_of(expected));
  CHECK(dataset.features[0].embedding == 4);
  CHECK(values_of(dataset.labels) == values_of(expected.labels));
  CHECK(dataset.classes == expected.classes);
  CHECK(encoding_json(dataset.encoding) == encoding_json(expected.encoding));
  CHECK(dataset.ids[0][2] == "c");
  CHECK(mapped_from(bytes_of<float>(dataset.features[0].dense.floats)).value().path == entry);
}

TEST_CASE_FIXTURE(Cached, "a changed file is imported again, even with its old size and time") {
  CHECK(misses());
  const auto time = fs::last_write_time(*this / "edges.csv");
  edges("source,target\na,b\nc,b\n");
  fs::last_write_time(*this / "edges.csv", time);
  CHECK(misses());
  CHECK(neighbors_of(import().dataset)[1].size() == 2);
  CHECK(slots() == 1);
}

TEST_CASE_FIXTURE(Cached, "other data settings are imported again, but not other shares or seeds") {
  CHECK(misses());
  for (const char* key :
       {"undirected=true", "feature_dtype=float16", "nodes.features={size: number}", "split=auto"})
    CHECK(misses({key}));
  CHECK(!misses({"split.train=0.9"}));
  std::string text = "id,label,size\n";
  for (int node = 0; node < 50; ++node) text += "n" + std::to_string(node) + ",x,1\n";
  nodes(text);
  edges("source,target\n");
  const auto split_of = [&](std::uint64_t seed) {
    return load_dataset(with_cache({"split.train=0.5"}), seed).split.train;
  };
  CHECK(split_of(1) != split_of(2));
  CHECK(split_of(2) == load({"split.train=0.5", "cache=false"}, 2).split.train);
}

TEST_CASE_FIXTURE(Cached, "a glob or a folder that gains or loses a file is imported again") {
  write("parts/1.csv", "source,target\na,b\n");
  for (const char* name : {"parts", "parts/*.csv"}) {
    const Keys keys = {"edges.path=" + (*this / name).string()};
    CHECK(misses(keys));
    write("parts/2.csv", "source,target\nb,a\n");
    CHECK(import(keys).dataset.graph.edge_count() == 2);
    fs::remove(*this / "parts/2.csv");
    CHECK(import(keys).dataset.graph.edge_count() == 1);
    write("parts/_SUCCESS", "");
    CHECK(!misses(keys));
  }
}

TEST_CASE_FIXTURE(Cached, "a layout that gains a split is imported again, and its matrix is not copied") {
  write_numpy();
  CHECK(misses());
  write("set/train_idx.npy", npy_integers({1}));
  CHECK(misses());
  const Dataset dataset = import().dataset;
  CHECK(dataset.split.train == std::vector<NodeId>{1});
  CHECK(features_of(dataset)[2] == std::vector{5.0F, 6.0F});
  CHECK(mapped_from(bytes_of<float>(dataset.features[0].dense.floats)).value().path == *this / "set/x.npy");
}

TEST_CASE_FIXTURE(Cached, "an archive is unpacked only on a miss") {
  write_numpy();
  std::vector<ArchiveMember> members;
  for (const char* name : {"set/edge_index.npy", "set/x.npy", "set/y.npy"})
    members.push_back({name, read(name)});
  const Keys keys = {"path=" + write("set.zip", archive_bytes(ArchiveKind::zip, members)).string()};
  CHECK(misses(keys));
  CHECK(features_of(import(keys).dataset)[2] == std::vector{5.0F, 6.0F});
  members[1].content = npy_floats({7, 8, 9}, {3, 1});
  write("set.zip", archive_bytes(ArchiveKind::zip, members));
  CHECK(features_of(import(keys).dataset)[2] == std::vector{9.0F});
}

TEST_CASE_FIXTURE(Cached, "a damaged entry, or another build's, is imported again") {
  const fs::path entry = import().entry;
  const auto size = static_cast<std::streamoff>(fs::file_size(entry));
  for (const std::streamoff offset : {0, 8, 16, 24, 32, 100}) {
    flip_byte(entry, offset);
    CHECK(misses());
  }
  CHECK(contains(log.text(), "another build"));
  for (const std::uintmax_t length : {0U, 100U}) {
    fs::resize_file(entry, length);
    CHECK(misses());
  }
  flip_byte(entry, size - 64);  // The start of the last array.
  CHECK(misses());
  CHECK(!import({}, CacheCheck::everything).was_imported);
}

TEST_CASE_FIXTURE(Cached, "superseded and long unused entries are removed, and nothing else") {
  const Keys other = {"nodes.path=" + write("other.csv", kNodeText).string()};
  const fs::path superseded = import(other).entry;
  const fs::path unused = import({"undirected=true"}).entry;
  const CachedData kept = import();
  const fs::path draft = write(kept.entry.parent_path().string() + "/.gnntrain-0123.tmp", "");
  const fs::path own = write("cache/notes/data", "");
  fs::remove(*this / "other.csv");
  fs::last_write_time(unused.parent_path() / "lock",
                      fs::file_time_type::clock::now() - std::chrono::hours(24 * 31));
  CHECK(misses({"feature_dtype=float16"}));
  for (const fs::path& path : {superseded.parent_path(), unused.parent_path(), draft})
    CHECK(!fs::exists(path));
  CHECK(fs::exists(own));
  CHECK(!misses());

  edges("source,target\n");
  CHECK(misses());
  CHECK(neighbors_of(kept.dataset)[1] == std::vector<NodeId>{0});  // A running job keeps what it mapped.
}

TEST_CASE_FIXTURE(Cached, "a cache that cannot be written costs a warning, and one that is off nothing") {
  CHECK(import({"cache=false"}).entry.empty());
  CHECK(!fs::exists(*this / "cache"));
  write("cache", "a file is in the way");
  const CachedData data = import();
  CHECK(data.entry.empty());
  CHECK(data.dataset.graph.edge_count() == 2);
  CHECK(contains(log.text(), "not cached; set data.cache_dir"));
}

TEST_CASE_FIXTURE(Cached, "a trained model uses the entry only if that has its encoding") {
  const Encoding saved = parse_encoding(encoding_json(import().dataset.encoding), "");
  const auto for_model = [&] {
    return import_cached({with_cache({}), {.saved = &saved}}, CacheCheck::header);
  };
  CHECK(!for_model().was_imported);
  const float first = features_of(for_model().dataset)[0][0];
  nodes(std::string(kNodeText).append("d,y,100,red\n"));
  CHECK(misses());
  CHECK(features_of(for_model().dataset)[0][0] == first);
  CHECK(features_of(import().dataset)[0][0] != first);
}

}  // namespace
}  // namespace gnntrain::testing
