#include "io/private_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <string>
#include <system_error>

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNameStart = "gnntrain-unpacked-";
constexpr std::array kSignals = {SIGHUP, SIGINT, SIGTERM, SIGUSR1};
constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

std::atomic<const PrivateFolder*> newest = nullptr;
pthread_t owner;
std::array<struct sigaction, kSignals.size()> former_actions;

// By system calls alone, so a signal handler may call it. Links are not followed.
bool remove_tree(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0) return true;
  const Descriptor folder(openat(parent, name, kFolderFlags));
  alignas(dirent64) std::array<char, 512> entries{};
  for (ssize_t size = 0; (size = getdents64(folder.number(), entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      const std::string_view inner = entry->d_name;
      if (inner != "." && inner != "..") remove_tree(folder.number(), entry->d_name);
      at += entry->d_reclen;
    }
  }
  return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

// A folder in use is locked. Its age counts too, as not every file system shows a lock to other hosts.
void remove_abandoned(const fs::path& parent) {
  constexpr std::time_t kLeastAge = 6 * std::time_t{3600};
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().native().starts_with(kNameStart)) continue;
    const Descriptor folder(open(entry.path().c_str(), kFolderFlags));
    struct stat status {};
    if (fstat(folder.number(), &status) == 0 && status.st_uid == geteuid() &&
        status.st_mtime + kLeastAge < std::time(nullptr) && flock(folder.number(), LOCK_EX | LOCK_NB) == 0) {
      remove_tree(AT_FDCWD, entry.path().c_str());
    }
  }
}

fs::path make_private_folder() {
  const char* chosen = std::getenv("TMPDIR");
  const fs::path parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  remove_abandoned(parent);
  std::string name = (parent / kNameStart).string() + "XXXXXX";
  if (mkdtemp(name.data()) != nullptr) return name;
  const std::string reason = std::generic_category().message(errno);
  throw ResourceError({parent.string()}, "cannot make a temporary folder here: " + reason, kUseAnotherDisk);
}

void restore_actions() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &former_actions[i], nullptr);
}

}  // namespace

PrivateFolder::PrivateFolder()
    : path_(make_private_folder()), lock_(open(path_.c_str(), kFolderFlags)), older_(newest) {
  newest = this;
  flock(lock_.number(), LOCK_EX | LOCK_NB);
  if (older_ != nullptr) return;
  owner = pthread_self();
  struct sigaction action = {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigfillset(&action.sa_mask);
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &former_actions[i]);
    if (former_actions[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &action, nullptr);
  }
}

PrivateFolder::~PrivateFolder() {
  remove_tree(AT_FDCWD, path_.c_str());
  if (older_ == nullptr) restore_actions();
  newest = older_;
}

// It runs on the owner's thread, so that nothing is being added meanwhile.
void PrivateFolder::on_signal(int number) {
  if (pthread_equal(pthread_self(), owner) == 0) {
    pthread_kill(owner, number);
    return;
  }
  for (const PrivateFolder* folder = newest; folder != nullptr; folder = folder->older_)
    remove_tree(AT_FDCWD, folder->path_.c_str());
  restore_actions();
  std::raise(number);
}

}  // namespace gnntrain
