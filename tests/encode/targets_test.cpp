#include <doctest/doctest.h>

#include "dataset/target_labels.h"
#include "support/data_files.h"
#include "support/numpy_files.h"
#include "support/values.h"

namespace gnntrain::testing {
namespace {

using Flags = std::vector<std::uint8_t>;
const Keys kTwoLabels = {"nodes.label=[a, b]"};

struct NumberFiles : DataFiles {
  Dataset numbers(bool logged = false, const Encoding* saved = nullptr) const {
    return load_dataset(config({"nodes.split=side", "split=auto"}), 0,
                        {.saved = saved, .numeric_labels = true, .log_labels = logged});
  }
  std::string refusal(bool logged = false) const {
    return error_text<DataError>([&] { numbers(logged); });
  }
};

}  // namespace

TEST_CASE_FIXTURE(DataFiles, "a list of columns is several labels, which are no features") {
  nodes("id,a,x,b\np,1,5,true\nq,,6,\nr,0,7,false\n");
  const Dataset dataset = load(kTwoLabels);
  CHECK(dataset.classes == std::vector<std::string>{"a", "b"});
  CHECK(values_of(dataset.targets.flags) == Flags{1, 1, 0, 0, 0, 0});
  CHECK(dataset.split.train == std::vector<NodeId>{0, 2});
  CHECK(dataset.features[0].width() == 1);

  const Encoding saved = parse_encoding(encoding_json(dataset.encoding), "");
  CHECK(load_dataset(config(kTwoLabels), 0, {.saved = &saved, .needs_labels = false}).targets.kind ==
        LabelKind::flags);
  for (const char* other : {"nodes.label=[b, a]", "nodes.label=a"}) {
    CHECK(contains(error_text<DataError>([&] { load_dataset(config({other}), 0, {.saved = &saved}); }),
                   "trained on the 0/1 columns a, b"));
  }
}

TEST_CASE_FIXTURE(DataFiles, "a label among several is 0 or 1, or missing") {
  for (const auto& [cell, fault] :
       {std::pair{"2", "nodes.csv:3: error: the label '2' in column 'b' is neither"},
        {"maybe", "is no number"}}) {
    nodes(std::string("id,x,a,b\np,5,1,0\nq,6,1,") + cell + "\n");
    CHECK(contains(data_error(kTwoLabels), fault));
  }
  nodes("id,x,a,b\np,5,1,0\nq,6,1,\n");
  CHECK(values_of(load(kTwoLabels).targets.flags) == Flags{1, 0, 1, kNoFlag});
  nodes("id,x,a,b\np,5,1,\nq,6,,1\n");
  CHECK(contains(data_error(kTwoLabels), "nodes.csv"));
  nodes("id,x,a,b\np,5,1,0\nq,6,0,1\n");
  load(kTwoLabels);
  CHECK(contains(log.text(), "exactly one of the 2 labels"));
}

TEST_CASE_FIXTURE(DataFiles, "a NumPy matrix of labels is read in either order") {
  std::string bytes = npy_integers({1, -1, 0, 1, -1, 1}, {3, 2});
  bytes.replace(bytes.find("False"), 5, "True ");
  const ClassLabels read = read_labels(NpyArray(write("y.npy", bytes)), false);
  CHECK(values_of(read.targets.flags) == Flags{1, 1, 0, 0, 0, 1});
  CHECK(read.labels[1] == kUnlabelled);
  CHECK(contains(error_text<DataError>([&] { read_labels(NpyArray(path() / "y.npy"), true); }),
                 "regression predicts one number"));
}

TEST_CASE_FIXTURE(NumberFiles, "numbers are standardised on the training nodes, and a saved scale is kept") {
  nodes("id;x;label;side\np;1;-1,5;train\nq;2;4,5;train\nr;3;1000;test\ns;4;;train\n");
  const Dataset dataset = numbers();
  CHECK(dataset.targets.scale.mean == 1.5);
  CHECK(dataset.targets.scale.output_for(-1.5) == -1);
  CHECK(dataset.split.train == std::vector<NodeId>{0, 1});

  const Encoding saved = parse_encoding(encoding_json(dataset.encoding), "");
  nodes("id,x,label,side\np,1,10,train\nq,2,1000,train\n");
  CHECK(numbers(false, &saved).targets.scale.number_for(2) == 7.5);
  const TargetScale logged = parse_encoding(encoding_json(numbers(true).encoding), "").scale;
  CHECK(logged.number_for(0) == doctest::Approx(100));
  CHECK(logged.number_for(1) == doctest::Approx(1000));
}

TEST_CASE_FIXTURE(NumberFiles, "a number must be finite, and positive for its logarithm") {
  nodes("id,x,label,side\np,1,3,train\nq,2,0,test\n");
  CHECK(contains(refusal(true), "the node 'q' has the label 0"));
  CHECK(numbers().targets.scale.deviation == 1);
  CHECK(contains(log.text(), "the same label, 3"));
  nodes("id,x,label,side\np,1,3,train\nq,2,inf,test\n");
  CHECK(contains(refusal(), "nodes.csv:3: error: the label 'inf'"));
  nodes("id,x,label,side\np,1,3,train\nq,2,big,test\n");
  CHECK(contains(refusal(), "set task.type to node_classification"));
}

}  // namespace gnntrain::testing
