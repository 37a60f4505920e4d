// Arrays, archives, and the known layouts of data sets.
#include <filesystem>

#include "dataset/formats/readers.h"
#include "fuzz/targets.h"
#include "io/npz.h"
#include "io/unpacked_archive.h"
#include "support/numpy_files.h"
#include "support/torch_files.h"

namespace gnntrain::testing {
namespace {

void read_all(const NpyArray& array) {
  if (array.size() > 0) array.element_text(array.size() - 1);
  if (!array.header().is_text()) array.read_all<double>();
}

void parse_npz(FuzzFolder folder, std::string_view bytes) {
  const NpzFile file(folder.write("input.npz", bytes));
  for (const std::string& key : file.keys()) read_all(file.array(key));
  import_with(folder, "data: {path: input.npz}\n");
}

std::string npz_example(FuzzFolder /*folder*/) {
  return npz({{"node_features", npy_floats({1, 2, 3}, {3, 1})},
              {"node_labels", npy_integers({0, 1, 0})},
              {"edges", npy_integers({0, 1, 1, 2, 2, 0}, {3, 2})}},
             false);
}

void parse_link_split(FuzzFolder folder, std::string_view bytes) {
  folder.write("set/raw/edge.csv", "0,1\n");
  folder.write("set/raw/num-node-list.csv", "200\n");
  folder.write("set/split/time/split_dict.pt", bytes);
  import_with(folder, "data: {path: set}\ntask: {type: link_prediction}\n");
}

std::string link_split_example(FuzzFolder /*folder*/) {
  const std::string pairs = pickled_array({0, 1, 130, 2}, {2, 2});
  const std::string one = pickled_array({3});
  return torch_file(pickled_dictionary(
      {{"train", pickled_dictionary({{"edge", pairs + "q\x01"}, {"year", pickled_array({2001, 2002})}})},
       {"valid", pickled_dictionary({{"edge", "h\x01"}, {"edge_neg", "h\x01"}})},
       {"test",
        pickled_dictionary(
            {{"source_node", one + "q\x02"}, {"target_node", "h\x02"}, {"target_node_neg", "h\x02"}})}}));
}

void parse_archive(FuzzFolder folder, std::string_view bytes) {
  const UnpackedArchive archive(folder.write("input.zip", bytes));
}

std::string archive_example(ArchiveKind kind) {
  return archive_bytes(kind, {{"set/raw/edge.csv", "0,1\n"}, {"set/notes", "Words."}});
}

void read_nodes(FuzzFolder folder) { import_with(folder, "data: {path: set}\n"); }
void read_links(FuzzFolder folder) {
  import_with(folder, "data: {path: set}\ntask: {type: link_prediction}\n");
}
void read_graphs(FuzzFolder folder) {
  import_with(folder, "data: {path: set}\ntask: {type: graph_classification}\n");
}

// An input may not send the reader to other files than its own.
void read_dgl(FuzzFolder folder) {
  const std::string meta(MappedFile(folder / "set/meta.yaml").text());
  if (meta.find_first_of("/\\") == std::string_view::npos && meta.find("..") == std::string_view::npos)
    read_nodes(folder);
}

std::string links_of_split(bool has_negatives) {
  PickledItems items = {{"edge", pickled_array({0, 1, 2, 3}, {2, 2})}, {"year", pickled_array({2001, 2002})}};
  if (has_negatives) items.emplace_back("edge_neg", pickled_array({0, 3}, {1, 2}));
  return torch_file(pickled_dictionary(items));
}

}  // namespace

std::vector<FuzzTarget> layout_targets() {
  return {
      {"npy",
       [](FuzzFolder folder, std::string_view bytes) { read_all(NpyArray(folder.write("input", bytes))); },
       [](FuzzFolder) {
         return npy_floats({1, 2, 3, 4}, {2, 2});
       }},
      {"npz", parse_npz, npz_example},
      {"pickle", parse_link_split, link_split_example},
      {"matrix-market",
       [](FuzzFolder folder, std::string_view bytes) {
         folder.write("input.mtx", bytes);
         import_with(folder, "data: {path: input.mtx}\ntask: {type: link_prediction}\n");
       },
       [](FuzzFolder) -> std::string {
         return "%%MatrixMarket matrix coordinate real symmetric\n% a comment\n3 3 2\n2 1 0.5\n3 2 1\n";
       }},
      {"zip", parse_archive, [](FuzzFolder) { return archive_example(ArchiveKind::stored_zip); }},
      {"tar", parse_archive, [](FuzzFolder) { return archive_example(ArchiveKind::tar); }},
      folder_target(
          "edge-list",
          {{"set/graph.txt", "# From To\n0 1\n1 2\n2 3\n"}, {"set/graph-labels.txt", "0 0\n1 1\n2 0\n3 1\n"}},
          read_nodes),
      folder_target("numpy-folder",
                    {{"set/edge_index.npy", npy_integers({2, 0, 1, 1}, {2, 2})},
                     {"set/x.npy", npy_floats({1, 2, 3}, {3, 1})},
                     {"set/y.npy", npy_integers({0, 1, 0})},
                     {"set/edge_attr.npy", npy_floats({5, 6, 7, 8}, {2, 2})}},
                    read_nodes),
      folder_target("tu",
                    {{"set/Toy_graph_indicator.txt", "1\n1\n1\n2\n3\n3\n"},
                     {"set/Toy_A.txt", "6, 5\n2, 3\n1, 2\n"},
                     {"set/Toy_graph_labels.txt", "1\n-1\n1\n"},
                     {"set/Toy_node_labels.txt", "3\n8\n3\n3\n8\n3\n"},
                     {"set/Toy_node_attributes.txt", "1, 2\n3, 4\n5, 6\n7, 8\n9, 1\n2, 0.5\n"},
                     {"set/Toy_edge_labels.txt", "0\n7\n0\n"}},
                    read_graphs),
      folder_target("ogb",
                    {{"set/raw/edge.csv", "0,1\n1,2\n"},
                     {"set/raw/edge-feat.csv", "0.5\n1\n"},
                     {"set/raw/num-node-list.csv", "4\n"},
                     {"set/raw/num-edge-list.csv", "2\n"},
                     {"set/raw/node-feat.csv", "1,2\n3,4\n5,6\n7,-8e-1\n"},
                     {"set/raw/node-label.csv", "5\n2.0\nnan\n5\n"},
                     {"set/split/time/train.csv", "1\n0\n"},
                     {"set/split/time/valid.csv", "2\n"},
                     {"set/split/time/test.csv", "3\n"}},
                    read_nodes),
      folder_target("ogb-graphs",
                    {{"set/raw/edge.csv", "1,2\n0,1\n1,0\n"},
                     {"set/raw/edge-feat.csv", "7\n0\n0\n"},
                     {"set/raw/num-node-list.csv", "3\n1\n2\n"},
                     {"set/raw/num-edge-list.csv", "2\n0\n1\n"},
                     {"set/raw/node-feat.csv", "3\n8\n3\n3\n8\n3\n"},
                     {"set/raw/graph-label.csv", "1\n0\n1\n"},
                     {"set/split/scaffold/train.csv", "0\n1\n"},
                     {"set/split/scaffold/valid.csv", "2\n"},
                     {"set/split/scaffold/test.csv", "\n"}},
                    read_graphs),
      folder_target("ogb-typed",
                    {{"set/raw/num-node-dict.csv", "author,paper\n2,4\n"},
                     {"set/raw/triplet-type-list.csv", "author,writes,paper\npaper,cites,paper\n"},
                     {"set/raw/relations/author___writes___paper/edge.csv", "0,1\n1,2\n"},
                     {"set/raw/relations/author___writes___paper/num-edge-list.csv", "2\n"},
                     {"set/raw/relations/paper___cites___paper/edge.csv", "3,0\n"},
                     {"set/raw/relations/paper___cites___paper/edge-feat.csv", "0.5\n"},
                     {"set/raw/node-feat/paper/node-feat.csv", "1\n2\n3\n4\n"},
                     {"set/raw/node-label/paper/node-label.csv", "0\n1\n0\n1\n"},
                     {"set/split/time/paper/train.csv", "0\n1\n"},
                     {"set/split/time/paper/valid.csv", "2\n"},
                     {"set/split/time/paper/test.csv", "3\n"}},
                    read_nodes),
      folder_target("ogb-links",
                    {{"set/release_v1.txt", "# ogbl-collab\n"},
                     {"set/raw/edge.csv", "0,1\n"},
                     {"set/raw/num-node-list.csv", "4\n"},
                     {"set/split/time/train.pt", links_of_split(false)},
                     {"set/split/time/valid.pt", links_of_split(true)},
                     {"set/split/time/test.pt", links_of_split(true)}},
                    read_links),
      folder_target("dgl",
                    {{"set/meta.yaml",
                      "separator: '|'\nnode_data:\n- {file_name: n.csv, node_id_field: key}\n"
                      "edge_data:\n- {file_name: e.csv, src_id_field: a, dst_id_field: b}\n"},
                     {"set/n.csv",
                      "key|graph_id|label|train_mask|test_mask|feat\nx|0|1|True|False|1,2\ny|0|0|1|0|[2, 3]\n"
                      "z|0|1|0|1|4,5\n"},
                     {"set/e.csv", "b|a|feat\nx|y|0.5\ny|z|2\n"}},
                    read_dgl),
      folder_target("graph-learn",
                    {{"set/node_table",
                      "id:int64\tweight:float\tlabel:int32\tfeature:string\n70\t1\t3\t1:2\n9\t1\t4\t3:4\n"
                      "5\t1\t3\t5:6.5\n"},
                     {"set/edge_table", "src_id:int64\tdst_id:int64\tweight:double\n70\t5\t0.5\n"},
                     {"set/train_table", "id:int64\tweight:float\n9\t1.0\n5\t1.0\n"},
                     {"set/test_table", "id:int64\n70\n"}},
                    read_nodes),
  };
}

}  // namespace gnntrain::testing
