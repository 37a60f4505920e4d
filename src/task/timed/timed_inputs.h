// What a model is told of the time at which it sees a node: the node's age, its history, and that of
// each pair of a row's nodes.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "sample/batch.h"
#include "sample/neighborhood.h"
#include "task/task.h"
#include "task/timed/kept_figures.h"
#include "task/timed/pair_history.h"

namespace gnntrain {

// The rows that a head works on. Each has a time, and names a node, or kNoNode, in each role.
struct HeadRows {
  std::vector<Time> times;
  std::vector<std::vector<NodeId>> nodes;  // [role][row]
};

// The data set must outlive it. Once it is fitted, any number of threads may use it at once.
class TimedInputs {
 public:
  // `roles` are types of node. `window` is that of the labels, or 0. Throws ConfigError or DataError.
  TimedInputs(const Dataset& dataset, const TaskRequest& request, std::vector<std::size_t> roles,
              Time window);

  // Standardises the figures on some rows of training, unless that is saved.
  void fit(const HeadRows& sample);

  const std::vector<std::size_t>& roles() const { return roles_; }
  const TimeEncoding& encoding() const { return encoding_; }
  std::vector<std::string> window_names() const;

  // Of a relation that leads to one of the roles.
  std::optional<Rhythm> rhythm(std::size_t relation) const { return rhythms_[relation]; }

  // To the edges of the tables that have times.
  void give_ages(Dataset& dataset) const;
  void add_widths(ModelShape& shape) const;
  void add_to(const Neighborhood& neighborhood, const HeadRows& head, Batch& batch) const;
  std::size_t bytes() const;

 private:
  struct History {
    std::vector<RunningSums> relations;
    KeptFigures figures;
  };

  // Some pairs' sums, and the roles that are read as their two ends.
  struct PairHistory {
    PairSums sums;
    std::vector<std::pair<std::size_t, std::size_t>> roles;
  };

  double usual_span() const;
  void choose_windows(const ModelConfig& model, double span);
  void add_history(std::size_t type, bool counts_negatives);
  void add_pairs(const TableSchema& schema, const std::vector<std::string>& role_names);
  void read(const History& history, NodeId node, Time time, double* out) const;
  void read_pairs(const HeadRows& rows, std::size_t row, double* out) const;
  const std::string& key_of(std::size_t type) const { return dataset_.encoding.types[type].name; }

  const Dataset& dataset_;
  std::vector<std::size_t> roles_;
  bool is_saved_;
  TimeEncoding encoding_;
  double age_unit_ = 1;                         // In steps of the data's times.
  std::vector<bool> has_age_;                   // For each type.
  std::vector<History> histories_;              // Likewise.
  std::vector<std::optional<Rhythm>> rhythms_;  // For each relation.
  std::vector<PairHistory> pairs_;
  KeptFigures pair_figures_;
  std::set<std::string> aged_relations_;
  std::vector<HistoryWindow> windows_;
};

}  // namespace gnntrain
