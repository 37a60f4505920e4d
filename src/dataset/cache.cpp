#include "dataset/cache.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <system_error>

#include "base/block_placer.h"
#include "base/warning_log.h"
#include "config/config.h"
#include "dataset/cache_folder.h"
#include "dataset/dataset_fields.h"
#include "dataset/import.h"
#include "io/pack_file.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

struct Entry {
  std::vector<InputStamp> stamps;
  std::vector<std::string> warnings;
  Dataset dataset;
};

// All that the import of data for training depends on, beside its inputs.
std::string settings_of(const DataRequest& request) {
  DataConfig data = static_cast<const DataConfig&>(request);
  data.cache_dir.reset();
  data.pca.reset();
  data.pairs.reset();
  if (data.split && !request.use.as_of) data.split = SplitConfig{.index = data.split->index};
  // A member that DataUse gains stops this from compiling; add it to the text if the import reads it.
  const auto& [target, target_place, saved, needs_labels, numeric_labels, log_labels, log_place, labels_nodes,
               draws_by_weight, checks_features, as_of, draws_latest, resumes, trains_on_all, links,
               reads_sides, only_vectors, whole_graphs] = request.use;
  return config::to_yaml(std::move(data)) + (labels_nodes ? target.value_or("") : "\nunlabelled") +
         (numeric_labels ? "\nnumbers" : "") + (draws_by_weight && request.path ? "\nweights" : "") +
         (checks_features ? "" : "\nunchecked") + (as_of ? "\nas of" : "") +
         (draws_latest ? "\nlatest" : "") + (whole_graphs ? "\ngraphs" : "") +
         (as_of && trains_on_all ? "\nall train" : "") +
         (links == LinkUse::none ? ""
                                 : fmt::format("\nlinks {} {} {} {}", target.value_or(""),
                                               links == LinkUse::rows, reads_sides, only_vectors));
}

// Without the ids, which a Dataset has too, and without what is fitted after the import.
std::string imported_json(Encoding encoding) {
  encoding.scale = {};
  encoding.time.reset();
  for (TypeEncoding& type : encoding.types) {
    type.components = 0;
    type.ids = {};
  }
  return encoding_json(encoding);
}

void read_encoding(PackReader& pack, Dataset& dataset) {
  std::string json;
  pack.value(json);
  dataset.encoding = parse_encoding(json, "");
  for (std::size_t type = 0; type < dataset.ids.size(); ++type) {
    if (TypeEncoding& own = dataset.encoding.types.at(type); own.embedding > 0) own.ids = dataset.ids[type];
  }
}

// Says why, at `level`, if there is an entry that cannot be used.
std::optional<Entry> read_entry(const CacheSlot& slot, CacheCheck check, spdlog::level::level_enum level) {
  const fs::path path = slot.entry();
  if (std::error_code ignored; !fs::exists(path, ignored)) return std::nullopt;
  try {
    const bool verifies = check == CacheCheck::everything || !slot.is_untouched();
    PackReader pack(path, verifies);
    Entry entry;
    pack_stamps(pack, entry.stamps);
    const auto changed = std::ranges::find_if_not(entry.stamps, &InputStamp::is_current);
    if (changed != entry.stamps.end()) {
      spdlog::log(level, "{} has changed, so the data is imported again", changed->path);
      return std::nullopt;
    }
    pack.each(entry.warnings, [&](std::string& warning) { pack.value(warning); });
    pack_dataset(pack, entry.dataset);
    read_encoding(pack, entry.dataset);
    if (verifies) slot.mark_whole();
    return entry;
  } catch (const DataError& error) {
    spdlog::log(level, "{} is imported again: {}", path.string(), error.what());
    return std::nullopt;
  }
}

void write_entry(const fs::path& path, const Entry& entry) {
  std::set<std::string> inputs;
  for (const InputStamp& stamp : entry.stamps) inputs.insert(stamp.path);
  PackWriter pack(std::move(inputs));
  pack_stamps(pack, entry.stamps);
  pack.each(entry.warnings, [&](const std::string& warning) { pack.value(warning); });
  pack_dataset(pack, entry.dataset);
  const std::string encoding = imported_json(entry.dataset.encoding);
  pack.value(encoding);
  pack.save(path);
}

Entry import_entry(const DataRequest& data) {
  const KeepInMemory may_spill(nullptr);
  const InputLog inputs;
  const WarningLog log;
  Dataset dataset = import_data(data);
  std::vector<InputStamp> stamps = inputs.stamps();
  for (const InputStamp& stamp : stamps) {
    if (stamp.kind != InputKind::file) continue;
    if (!stamp.is_current()) throw changed_file_error(stamp.path);
    dataset.files.push_back(stamp.path);
  }
  return {std::move(stamps), log.warnings(), std::move(dataset)};
}

CachedData use_entry(const CacheSlot& slot, Entry entry) {
  slot.mark_used();
  spdlog::info("the data is mapped from the cache in {}", slot.entry().parent_path().string());
  for (const std::string& warning : entry.warnings) spdlog::warn("{}", warning);
  return {std::move(entry.dataset), slot.entry()};
}

CachedData import_for_model(const DataRequest& data, const CacheSlot& slot, CacheCheck check) {
  std::optional<Entry> entry = read_entry(slot, check, spdlog::level::debug);
  if (!entry || data.use.saved == nullptr ||
      imported_json(entry->dataset.encoding) != imported_json(*data.use.saved))
    return {import_entry(data).dataset, {}, true};
  if (!data.use.needs_labels) {
    entry->dataset.labels = {};
    entry->dataset.split = {};
  }
  return use_entry(slot, *std::move(entry));
}

}  // namespace

CachedData import_cached(const DataRequest& data, CacheCheck check) {
  validate(data, data.use.labels_nodes);
  const std::optional<fs::path> root = cache_root(data);
  if (!root) return {import_entry(data).dataset, {}, true};
  if (!data.use.checks_features) {
    // An entry whose features were all checked serves as well.
    DataRequest checked = data;
    checked.use.checks_features = true;
    if (std::error_code ignored; fs::exists(CacheSlot(*root, settings_of(checked)).entry(), ignored))
      return import_cached(checked, check);
  }
  CacheSlot slot(*root, settings_of(data));
  if (data.use.saved != nullptr || (!data.use.needs_labels && data.use.labels_nodes))
    return import_for_model(data, slot, check);
  if (auto entry = read_entry(slot, check, spdlog::level::info)) return use_entry(slot, *std::move(entry));
  try {
    slot.lock();
  } catch (const ResourceError& error) {
    warn_of_unusable_cache(*root, error);
    return {import_entry(data).dataset, {}, true};
  }
  if (auto entry = read_entry(slot, check, spdlog::level::debug)) return use_entry(slot, *std::move(entry));

  slot.remove_superseded();
  Entry entry = import_entry(data);
  if (const auto changed = std::ranges::find_if_not(entry.stamps, &InputStamp::is_current);
      changed != entry.stamps.end()) {
    spdlog::warn("{} changed while it was imported, so the data is not cached", changed->path);
    return {std::move(entry.dataset), {}, true};
  }
  try {
    write_entry(slot.entry(), entry);
  } catch (const ResourceError& error) {
    warn_of_unusable_cache(*root, error);
    return {std::move(entry.dataset), {}, true};
  }
  slot.mark_used();
  slot.mark_whole();

  // The mapping takes the place of the imported arrays, so that this run needs no more memory than later
  // ones.
  std::optional<Entry> mapped = read_entry(slot, CacheCheck::header, spdlog::level::debug);
  return {std::move(mapped ? mapped->dataset : entry.dataset), slot.entry(), true};
}

}  // namespace gnntrain
