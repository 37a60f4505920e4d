#include "base/cgroup.h"

#include <fstream>
#include <optional>
#include <sstream>

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

bool lists(const std::string& controllers, const std::string& controller) {
  return ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
}

// This process's group in the v2 hierarchy, or in the v1 hierarchy that has the controller.
std::optional<fs::path> own_group(const std::string& controller, const fs::path& root, bool v2) {
  std::ifstream file(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, group)) {
    if (v2 ? controllers.empty() : lists(controllers, controller)) return group;
  }
  return std::nullopt;
}

}  // namespace

std::vector<fs::path> cgroup_folders(const std::string& controller, const fs::path& root) {
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::size_t dash = line.find(" - ");
    if (dash == std::string::npos) continue;
    std::string skipped;
    std::string mounted_group;
    std::string mount_point;
    std::string type;
    std::string options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> mounted_group >> mount_point;
    std::istringstream(line.substr(dash)) >> skipped >> type >> skipped >> options;
    const bool v2 = type == "cgroup2";
    if (!v2 && !(type == "cgroup" && lists(options, controller))) continue;
    const std::optional<fs::path> group = own_group(controller, root, v2);
    if (!group) continue;
    folders.push_back(root / fs::path(mount_point).relative_path());
    for (const fs::path& name : group->lexically_relative(mounted_group)) {
      if (name == "." || name == "..") break;
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

}  // namespace gnntrain
