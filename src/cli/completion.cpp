#include "cli/completion.h"

#include <fmt/format.h>

#include <string_view>

#include "experiment/experiment.h"

namespace gnntrain {
namespace {

std::string config_keys() {
  Experiment experiment;
  experiment.data.split.emplace();
  experiment.data.nodes.emplace();
  experiment.data.edges.emplace();
  experiment.data.pairs.emplace();
  experiment.data.rows.emplace();
  experiment.data.graphs.emplace();
  experiment.data.forecast.emplace();
  std::string keys;
  for (const auto& [key, value] : config::to_values(experiment)) keys += key + "= ";
  return keys;
}

// For zsh's _describe.
std::string described(const std::string& name, std::string_view summary) {
  std::string word = " '" + name + ':';
  for (const char each : summary) word += each == '\'' ? R"('\'')" : std::string(1, each);
  return word + '\'';
}

}  // namespace

std::string bash_completion(std::span<const CommandWords> commands) {
  std::string names;
  std::string cases;
  for (const CommandWords& command : commands) {
    names += command.name + ' ';
    std::string options;
    for (const auto& [name, summary] : command.options) options += name + ' ';
    cases.insert(0, fmt::format("    {}) options='{}'{} ;;\n", cases.empty() ? "*" : command.name, options,
                                command.takes_keys ? "" : " keys="));
  }
  return fmt::format(R"script(_gnntrain() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} options keys='{}'
  case ${{COMP_WORDS[1]}} in
{}  esac
  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word")
  elif ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W '{}' -- "$word")
  elif [[ $word == ?*.* && ${{COMP_WORDS[COMP_CWORD - 1]}} != = ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$keys" -- "$word")
    if ((${{#COMPREPLY[@]}} > 0)); then compopt -o nospace 2>/dev/null; fi
  fi
}}
complete -o default -F _gnntrain gnntrain
)script",
                     config_keys(), cases, names);
}

std::string zsh_completion(std::span<const CommandWords> commands) {
  std::string names;
  std::string cases;
  for (const CommandWords& command : commands) {
    names += described(command.name, command.summary);
    std::string options;
    for (const auto& [name, summary] : command.options) options += described(name, summary);
    cases.insert(0, fmt::format("  {}) flags=({}){} ;;\n", cases.empty() ? "*" : command.name, options,
                                command.takes_keys ? "" : " keys=()"));
  }
  return fmt::format(R"script(#compdef gnntrain
local -a flags names=({}) keys=({})
case $words[2] in
{}esac
if [[ $PREFIX == -* ]]; then
  _describe option flags
elif compset -P '*='; then
  _files
else
  ((CURRENT == 2)) && _describe command names
  [[ $PREFIX == ?*.* ]] && compadd -S '' -a keys
  _files
fi
)script",
                     names, config_keys(), cases);
}

}  // namespace gnntrain
