#include "fuzz/targets.h"

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "dataset/import.h"
#include "experiment/experiment.h"

namespace gnntrain::testing {

std::span<const FuzzTarget> fuzz_targets() {
  static const std::vector<FuzzTarget> targets = [] {
    std::vector<FuzzTarget> all;
    for (const auto list : {table_targets, layout_targets, saved_run_targets, argument_targets})
      std::ranges::copy(list(), std::back_inserter(all));
    return all;
  }();
  return targets;
}

std::vector<std::string> split_parts(std::string_view bytes, std::size_t count) {
  std::vector<std::string> parts;
  while (parts.size() + 1 < count) {
    const std::size_t size = parts.emplace_back(bytes.substr(0, bytes.find(kPartSeparator))).size();
    bytes.remove_prefix(std::min(size + std::string_view(kPartSeparator).size(), bytes.size()));
  }
  parts.emplace_back(bytes);
  return parts;
}

FuzzTarget folder_target(std::string_view name, const std::vector<FuzzFile>& files,
                         const std::function<void(FuzzFolder)>& read) {
  const auto parse = [files, read](FuzzFolder folder, std::string_view bytes) {
    const std::vector<std::string> parts = split_parts(bytes, files.size());
    for (std::size_t at = 0; at < files.size(); ++at) {
      // Its folder is made even so, or one input could leave a folder to the next.
      const std::filesystem::path file = folder.write(files[at].name, parts[at]);
      if (parts[at].empty()) std::filesystem::remove(file);
    }
    read(folder);
  };
  std::string example;
  for (const FuzzFile& file : files) example += (example.empty() ? "" : kPartSeparator) + file.example;
  return {name, parse, [example](FuzzFolder) { return example; }};
}

void import_with(FuzzFolder folder, const std::string& config, const std::vector<std::string>& keys) {
  const Experiment experiment = read_experiment({folder.write("config.yaml", config).string(), keys});
  import_data(task_request(experiment).data);
}

}  // namespace gnntrain::testing
