#include <doctest/doctest.h>

#include "cli/workplace.h"
#include "support/data_files.h"
#include "support/pyarrow.h"
#include "support/values.h"

namespace gnntrain::testing {
namespace {

struct ArrowFiles : DataFiles {
  std::string nodes_in(std::string_view name) const { return "nodes.path=" + (*this / name).string(); }
  std::string edges_in(std::string_view name) const { return "edges.path=" + (*this / name).string(); }
};

TEST_CASE_FIXTURE(ArrowFiles, "Parquet and Feather give what the same CSV does" * needs_pyarrow()) {
  nodes(
      "id,label,size,price,flag,colour,day,tags,vector\n"
      "18446744073709551615,cat,2,1.25,true,red,2024-03-01,\"a \"\"b\"\"|c\",0.5 1\n"
      "9007199254740993,,6,-3,false,,2024-03-11,,2 3\n"
      "5,dog,7,0.5,true,blue,2023-01-31,c,4 5\n");
  edges("source,target\n5,9007199254740993\n18446744073709551615,5\n");
  run_pyarrow(*this, R"(
import gzip
from datetime import date
from decimal import Decimal
nodes = pa.table({
    'id': pa.array([2**64 - 1, 2**53 + 1, 5], pa.uint64()),
    'label': pa.array(['cat', None, 'dog']).dictionary_encode(),
    'size': pa.array([2, 6, 7], pa.int8()),
    'price': [Decimal('1.25'), Decimal(-3), Decimal('0.5')],
    'flag': [True, False, True],
    'colour': pa.array(['red', None, 'blue'], pa.large_string()),
    'day': [date(2024, 3, 1), date(2024, 3, 11), date(2023, 1, 31)],
    'tags': [['a "b"', 'c'], None, ['c', None]],
    'vector': pa.array([[0.5, 1], [2, 3], [4, 5]], pa.list_(pa.float32(), 2)),
    '__index_level_0__': [3, 4, 9]})
pq.write_table(pa.table({'a': ['5', str(2**64 - 1)], 'b': [2**53 + 1, 5]}), 'edges')
pq.write_table(nodes, 'n.parquet', row_group_size=2)
open('n.parquet.gz', 'wb').write(gzip.compress(open('n.parquet', 'rb').read()))
for name, new in [('n.feather', pa.ipc.new_file), ('n.arrows', pa.ipc.new_stream)]:
    with new(name, nodes.schema, options=pa.ipc.IpcWriteOptions(compression='lz4')) as out:
        out.write_table(nodes, max_chunksize=2)
os.mkdir('parts')
open('parts/_SUCCESS', 'w').close()
pq.write_table(nodes[:0], 'parts/0.parquet')
pq.write_table(nodes[:1], 'parts/1.parquet')
pq.write_table(nodes[1:].select(nodes.column_names[::-1]), 'parts/2.parquet')
)");
  const Dataset clean = load();
  for (const char* name :
       {"n.parquet", "n.parquet.gz", "n.feather", "n.arrows", "parts", "parts/*.parquet"}) {
    CAPTURE(name);
    const Dataset dataset = load({nodes_in(name), edges_in("edges")});
    CHECK(encoding_json(dataset.encoding) == encoding_json(clean.encoding));
    CHECK(features_of(dataset) == features_of(clean));
    CHECK(values_of(dataset.labels) == values_of(clean.labels));
    CHECK(neighbors_of(dataset) == neighbors_of(clean));
  }
}

TEST_CASE_FIXTURE(ArrowFiles, "faults in Parquet stop with file, row and column" * needs_pyarrow()) {
  run_pyarrow(*this, R"(
def write(name, count=2, **columns):
    table = pa.table({'id': range(count), 'label': ['a'] * count, 'x': range(count)} | columns)
    pq.write_table(table, name, row_group_size=1500)
write('floats', id=[1.0, 2.0])
write('null', id=['a', None])
write('gap', 5000, x=[None if row == 4500 else 0.5 for row in range(5000)])
write('ragged', x=[[1, 2], [3]])
write('record', place=[{'lat': 1}, {'lat': 2}])
open('cut', 'wb').write(open('gap', 'rb').read()[:-20])
)");
  CHECK(
      contains(data_error({nodes_in("floats")}), "floats:1: error: the id '1.0' in column 'id' is a float"));
  CHECK(contains(data_error({nodes_in("null")}), "null:2: error: column 'id' has no id"));
  CHECK(contains(data_error({nodes_in("gap")}), "gap:4501: error: column 'x' has no value"));
  CHECK(contains(data_error({nodes_in("ragged")}), "ragged:2: error: column 'x' has a list of 1"));
  CHECK(features_of(load({nodes_in("ragged"), "nodes.features.x=set"})) == Matrix{{1, 1, 0}, {0, 0, 1}});
  CHECK(contains(data_error({nodes_in("cut")}), "cut: error: cannot read this file"));
  CHECK(contains(data_error({nodes_in("record"), "nodes.features.place=number"}),
                 "column 'place' cannot be used, as its type is struct<lat: int64>"));
  CHECK(features_of(load({nodes_in("record")})) == Matrix{{0}, {1}});
  CHECK(contains(log.text(), "left out column 'place'"));
}

TEST_CASE_FIXTURE(Workplace, "a program without its module for Arrow says so") {
  std::filesystem::copy_file(build_folder() / "gnntrain", path() / "alone");
  write("nodes.parquet", std::string_view("PAR1\0\0\0\0PAR1", 12));
  write("edges.csv", "source,target\n");
  write("parquet.yaml", "data: {nodes: {path: nodes.parquet, label: label}, edges: edges.csv}\n");
  const Reply reply = run("--version >/dev/null && ./alone parquet.yaml");
  CHECK(reply.status == static_cast<int>(ExitCode::resource));
  CHECK(contains(reply.err,
                 "nodes.parquet: error: this build of gnntrain cannot read or write Parquet or Feather"));
}

}  // namespace
}  // namespace gnntrain::testing
