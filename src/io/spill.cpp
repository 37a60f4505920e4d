#include "io/spill.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <system_error>
#include <utility>

#include "base/block_placer.h"
#include "base/number_text.h"
#include "io/mapped_pages.h"
#include "io/mappings.h"
#include "io/memory_watch.h"
#include "io/scratch_file.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

std::size_t sum_or_most(std::size_t a, std::size_t b) { return a + std::min(b, SIZE_MAX - a); }

// For data that has room neither in memory nor on the disk.
struct NoRoomError : ResourceError {
  using ResourceError::ResourceError;
};

// Decides what goes to the disk. Of the limit, arrays that could have been spilled take under five eighths,
// and with the buffers of a sort three quarters. The rest is for mapped pages, and for what cannot be
// spilled.
class MemoryBudget {
 public:
  MemoryBudget(std::optional<fs::path> folder, const SpillLimits& limits)
      : folder_(std::move(folder)), limit_(limits.share), most_(limits.most), fatal_(limits.fatal) {}

  bool has_spilled() const { return has_spilled_; }

  void note_taken(std::size_t bytes) { arrays_ += bytes; }

  // The block may be older than the budget.
  void note_freed(std::size_t bytes) {
    for (std::size_t held = arrays_; !arrays_.compare_exchange_weak(held, held - std::min(held, bytes));) {
    }
  }

  // A block may take half of the room that is left. So the arrays of edges go to the disk before the smaller
  // ones of nodes, which are more often used at random.
  bool has_room_for_block(std::size_t bytes) const {
    const std::size_t share = usable() / 8 * 5;
    return bytes < limit_.bytes / 256 || bytes <= (share - std::min(share, used())) / 2;
  }

  bool has_room_for_table(std::size_t bytes) const {
    return bytes < limit_.bytes / 4 && has_room_for_block(bytes);
  }

  bool has_room_for_work(std::size_t bytes) const { return sum_or_most(used(), bytes) <= usable() / 2; }

  void check_fits_in_memory(std::size_t bytes, const char* purpose) const {
    if (sum_or_most(resident_memory().own, bytes) > ceiling()) throw refusal(purpose);
  }

  // As `spill_if_needed`, once that is decided.
  bool spill(std::size_t least_bytes, FunctionRef<void(const SpillRoom&)> on_disk) {
    if (!folder_) return false;
    try {
      std::error_code ignored;
      fs::create_directories(*folder_, ignored);
      if (is_in_memory(*folder_))
        throw ResourceError({folder_->string()}, "this folder is itself in memory",
                            "set data.cache_dir to a folder on a disk");
      if (!PreferDisk::applies_to(least_bytes) && !has_spilled_.exchange(true))
        spdlog::info("{} is {}, so large arrays go to scratch files in {}", limit_.name,
                     bytes_text(limit_.bytes), folder_->string());
      const std::size_t share = usable() / 4 * 3;
      on_disk({*folder_, std::clamp(share - std::min(share, used()), usable() / 16, usable() / 4)});
      return true;
    } catch (const NoRoomError&) {
      throw;
    } catch (const ResourceError& error) {
      if (error.place().file != folder_->string()) throw;
      if (sum_or_most(used(), least_bytes) > most_.bytes) {
        throw NoRoomError(error.place(),
                          fmt::format("the data does not fit in {} of {}, and cannot be spilled: {}",
                                      most_.name, bytes_text(most_.bytes), error.what()),
                          fmt::format("{}; or {}", error.fix(), most_.remedy));
      }
      if (!has_disk_failed_.exchange(true))
        spdlog::info("{}: {}, so the data stays in memory", folder_->string(), error.what());
      return false;
    }
  }

 private:
  // An array counts before it is touched, and other memory once it is.
  std::size_t used() const {
    const std::size_t own = resident_memory().own;
    return std::max<std::size_t>(arrays_, own - std::min(own, own_at_start_));
  }

  // Of the process's own memory. It leaves the watch time to speak before the system kills, and room for the
  // program's code and for reading ahead, without which the process would stand still and never get there.
  std::size_t fatal_ceiling() const {
    constexpr std::size_t kRoomToRun = std::size_t{64} << 20;
    return fatal_.bytes - std::max(fatal_.bytes / 16, std::min(fatal_.bytes / 3, kRoomToRun));
  }

  std::size_t ceiling() const {
    return std::min(fatal_ceiling(),
                    sum_or_most(own_at_start_, std::max(most_.bytes, SpillScope::kLeastHeldLimit)));
  }

  std::size_t usable() const { return std::min(limit_.bytes, fatal_ceiling()); }

  // Without a `purpose`, nothing is known of what has taken the memory.
  ResourceError refusal(const char* purpose) const {
    const MemoryLimit& limit = ceiling() == fatal_ceiling() ? fatal_ : most_;
    const char* other =
        purpose != nullptr ? "; an import can also be left to `gnntrain prepare` on a larger machine"
        : !folder_         ? "; or let the data be mapped, with data.cache on and room in data.cache_dir"
        : has_disk_failed_
            ? "; or set data.cache_dir to a disk that has room, so that the data can be spilled"
            : ": a forecast's events, a JSON or GraphML file and a row group of "
              "Parquet are not spilled";
    return {fmt::format("loading the data needs more memory{} than {} of {} allows",
                        purpose != nullptr ? fmt::format(" for {}", purpose) : "", limit.name,
                        bytes_text(limit.bytes)),
            limit.remedy + other};
  }

  std::optional<fs::path> folder_;
  MemoryLimit limit_;
  MemoryLimit most_;
  MemoryLimit fatal_;
  std::size_t own_at_start_ = resident_memory().own;
  std::atomic<std::size_t> arrays_ = 0;  // The bytes of those in memory.
  std::atomic<bool> has_spilled_ = false;
  std::atomic<bool> has_disk_failed_ = false;
  MemoryWatch watch_{limit_.bytes, ceiling(), [this] { return refusal(nullptr); }};
};

// It is in force while there is a budget or a spilled block, so that other allocations cost nothing more.
class SpillPlacer final : public BlockPlacer {
 public:
  std::shared_ptr<MemoryBudget> budget() {
    const std::lock_guard lock(mutex_);
    return budget_;
  }

  void set_budget(std::shared_ptr<MemoryBudget> budget) {
    const std::lock_guard lock(mutex_);
    require(budget == nullptr || budget_ == nullptr, "two spill scopes are alive");
    budget_.swap(budget);
    settle();
  }

  void* place(std::size_t bytes) override {
    const std::shared_ptr<MemoryBudget> held = budget();
    if (!held) return nullptr;
    void* start = nullptr;
    if (const char* purpose = KeepInMemory::purpose()) {
      held->check_fits_in_memory(bytes, purpose);
    } else if (PreferDisk::applies_to(bytes) || !held->has_room_for_block(bytes)) {
      held->spill(bytes, [&](const SpillRoom& room) { start = ScratchFile(room.folder).map(bytes); });
    }
    if (start == nullptr) {
      held->note_taken(bytes);
      return nullptr;
    }
    std::shared_ptr<const char> mapping = own_spilled_block(start, bytes);
    const std::lock_guard lock(mutex_);
    blocks_.emplace(start, std::move(mapping));
    settle();
    return start;
  }

  bool take_back(void* block, std::size_t bytes) noexcept override {
    decltype(blocks_)::node_type spilled;  // It is unmapped once the lock is free.
    const std::lock_guard lock(mutex_);
    spilled = blocks_.extract(block);
    if (spilled.empty() && budget_) budget_->note_freed(bytes);
    settle();
    return !spilled.empty();
  }

 private:
  void settle() { set_block_placer(budget_ || !blocks_.empty() ? this : nullptr); }

  std::mutex mutex_;
  std::shared_ptr<MemoryBudget> budget_;
  std::map<void*, std::shared_ptr<const char>> blocks_;
};

// It is never destroyed, since an array in a static variable might be freed later.
SpillPlacer& spill_placer() {
  static auto* const placer = new SpillPlacer;
  return *placer;
}

}  // namespace

SpillScope::SpillScope(std::optional<fs::path> folder, const SpillLimits& limits) {
  spill_placer().set_budget(std::make_shared<MemoryBudget>(std::move(folder), limits));
}

SpillScope::~SpillScope() { spill_placer().set_budget(nullptr); }

bool SpillScope::has_spilled() {
  const std::shared_ptr<MemoryBudget> budget = spill_placer().budget();
  return budget && budget->has_spilled();
}

bool SpillScope::has_room_for(std::size_t bytes) {
  const std::shared_ptr<MemoryBudget> budget = spill_placer().budget();
  return !budget || budget->has_room_for_work(bytes);
}

std::shared_ptr<void> SpillScope::allocate(std::size_t bytes) {
  const std::shared_ptr<MemoryBudget> budget = spill_placer().budget();
  void* start = nullptr;
  if (budget && bytes >= BlockPlacer::kLeastBytes && !budget->has_room_for_table(bytes))
    budget->spill(bytes, [&](const SpillRoom& room) { start = ScratchFile(room.folder).map(bytes); });
  if (start != nullptr) return {own_mapping(start, bytes, {}, -1), start};
  return {allocate_zeroed(bytes), [bytes](void* block) { release(block, bytes); }};
}

bool spill_if_needed(const MemoryNeed& need, FunctionRef<void(const SpillRoom&)> on_disk) {
  const std::shared_ptr<MemoryBudget> budget = spill_placer().budget();
  if (!budget) return false;
  if (!need.reads_disk_at_random &&
      (need.most < BlockPlacer::kLeastBytes || budget->has_room_for_work(need.most)))
    return false;
  return budget->spill(need.least, on_disk);
}

SharedArray<char> moved_to_disk(const SharedArray<char>& bytes) {
  void* start = nullptr;
  try {
    std::error_code ignored;
    start = ScratchFile(fs::temp_directory_path(ignored)).map(bytes.size());
  } catch (const ResourceError&) {
    spdlog::warn("TMPDIR cannot take {} MB, which therefore stay in memory", bytes.size() >> 20);
    return bytes;
  }
  std::ranges::copy(bytes, static_cast<char*>(start));
  return {{static_cast<const char*>(start), bytes.size()}, own_mapping(start, bytes.size(), {}, -1)};
}

}  // namespace gnntrain
