#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/console.h"
#include "config/config.h"
#include "experiment/experiment.h"

namespace gnntrain {
namespace {

constexpr const char* kFooter = R"(`gnntrain CONFIG` is short for `gnntrain train CONFIG`, for example:
  gnntrain experiment.yaml model.hidden=64 --report-utilization

`gnntrain COMMAND --help` lists a command's options, and `man 5 gnntrain` the config's keys.
`man 1 gnntrain` says where the examples are.)";

void add_verbosity(CLI::App& command, int& verbosity) {
  command.add_flag_callback(
      "-q,--quiet", [&verbosity] { verbosity = -1; }, "Log only warnings and errors");
  command.add_flag_callback(
      "-v,--verbose", [&verbosity] { verbosity = 1; }, "Log details too");
}

void add_config(CLI::App& command, std::vector<std::string>& words) {
  command.add_option("CONFIG", words, "A YAML file, or - for standard input; then any KEY=VALUE overrides")
      ->type_name("[KEY=VALUE]");
}

CLI::App* add_train(CLI::App& app, TrainOptions& options) {
  CLI::App* command = app.add_subcommand("train", "Train the model that a config describes");
  add_config(*command, options.words);
  command->add_flag("--report-utilization", options.report_utilization,
                    "Print where the time went, and write utilization.json");
  command->add_flag("--baseline", options.baseline,
                    "Also train the model without edges, and say whether the graph helped");
  command->add_flag("--trace", options.trace, "Write trace.json, which opens in Perfetto");
  command->add_flag("--json", options.json, "Print result.json in place of the text summary");
  CLI::Option* resume =
      command->add_flag("--resume", options.resume, "Go on from the run folder's checkpoint, if it has one");
  command->add_flag("--overwrite", options.overwrite, "Replace an earlier run in the run folder")
      ->excludes(resume);
  command
      ->add_option("--warm-start", options.warm_start,
                   "Start from another run's weights, or from a .safetensors file saved from PyG")
      ->type_name("RUN|FILE");
  command->add_flag("--print-config", options.print_config,
                    "Print the resolved config, as JSON with --json, and exit");
  return command;
}

CLI::App* add_eval(CLI::App& app, EvalOptions& options) {
  CLI::App* command = app.add_subcommand("eval", "Repeat the evaluation of a saved model");
  command->add_option("RUN", options.words, "A run folder; then any KEY=VALUE overrides")
      ->type_name("[KEY=VALUE]");
  command->add_flag("--json", options.json, "Print the scores as JSON");
  command->add_flag("--probe", options.probe,
                    "Also score a ridge regression from the embeddings to the labels");
  command
      ->add_option("--against", options.against,
                   "Compare with another run, on the examples that neither was trained on")
      ->type_name("OTHER");
  return command;
}

CLI::App* add_predict(CLI::App& app, PredictOptions& options) {
  CLI::App* command =
      app.add_subcommand("predict", "Write a saved model's predictions, for its own data or new");
  command
      ->add_option("RUN", options.words,
                   "A run folder; then any KEY=VALUE overrides, such as data.nodes.path=new.csv")
      ->type_name("[KEY=VALUE]");
  PredictionOptions& file = options.file;
  command
      ->add_option("--out", file.path,
                   "A .csv, .tsv, .parquet or .npy file; or with --ids, - for a line of JSON for each")
      ->required()
      ->type_name("FILE");
  CLI::Option* embeddings = command->add_flag(
      "--embeddings", file.embeddings, "Write what the output layer is given, in place of predictions");
  command
      ->add_option("--top-k", file.top_k,
                   "List this many classes, recommended targets or ranked items, the likeliest first")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->type_name("K")
      ->excludes(embeddings);
  command
      ->add_option("--pairs", options.pairs, "Score the pairs of nodes in this table, with a model for links")
      ->type_name("FILE");
  command->add_option("--ids", options.ids, "Score only the ids in this table or list; - is standard input")
      ->type_name("FILE");
  command->add_option("--at", file.at, "Forecast as of this time (default: just after the last row)")
      ->type_name("TIME");
  command->add_flag("--scores", file.all_scores, "Add a column for each class, with its probability")
      ->excludes(embeddings);
  CLI::Option* exact = command->add_flag_callback(
      "--exact", [&file] { file.formulas = Formulas::kept; },
      "Write text as it is, even where a spreadsheet would run it");
  command
      ->add_flag_callback(
          "--spreadsheet", [&file] { file.formulas = Formulas::all_defused; },
          "Also defuse words such as @ann, which a spreadsheet shows as errors")
      ->excludes(exact);

  return command;
}

CLI::App* add_explain(CLI::App& app, ExplainOptions& options) {
  CLI::App* command = app.add_subcommand(
      "explain", "Say what each column and edge type is worth, or what moves one example's score");
  command->add_option("RUN", options.words, "A run folder; then any KEY=VALUE overrides")
      ->type_name("[KEY=VALUE]");
  CLI::Option* id =
      command->add_option("--id", options.id, "The example, as `predict` names it")->type_name("ID");
  command->add_option("--top", options.top, "How many neighbours and columns to list (default 10)")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->type_name("N")
      ->needs(id);
  command
      ->add_option("--target", options.target,
                   "The other node of a pair (default: the first that is recommended)")
      ->type_name("ID")
      ->needs(id);
  command->add_option("--at", options.at, "The time of a forecast, as for `predict`")
      ->type_name("TIME")
      ->needs(id);
  command->add_flag("--json", options.json, "Print it as JSON");
  return command;
}

CLI::App* add_sweep(CLI::App& app, SweepOptions& options) {
  CLI::App* command = app.add_subcommand("sweep", "Train a grid of settings with several seeds each");
  add_config(*command, options.words);
  command
      ->add_option("--grid", options.grid,
                   "A key and its values, or with --random a range LOW..HIGH; give it once for each key")
      ->type_name("KEY=A,B")
      ->allow_extra_args(false);
  command
      ->add_option("--seeds", options.seeds, "Runs for each setting, from the config's seed up (default 1)")
      ->check(CLI::Range(1, 100'000).description(""))
      ->type_name("N");
  command
      ->add_option("--random", options.random,
                   "Draw this many settings, and stop those that are clearly behind")
      ->check(CLI::Range(1, 100'000).description(""))
      ->type_name("N")
      ->needs("--grid");
  command->add_option("--out", options.out, "The folder for the runs and summary.csv")
      ->required()
      ->type_name("DIR");
  return command;
}

CLI::App* add_generate(CLI::App& app, GenerateOptions& options) {
  CLI::App* command =
      app.add_subcommand("generate", "Write a synthetic graph as a NumPy folder, or a click log");
  const auto count = [&](const char* name, auto& member, const char* help) {
    command->add_option(name, member, help)->check(CLI::NonNegativeNumber.description(""))->type_name("N");
  };
  command->add_option("PRESET", options.preset, fmt::format("{}; or give the four sizes", preset_names()))
      ->type_name("");
  command->add_option("--out", options.out, "The folder to write")->required()->type_name("DIR");
  count("--nodes", options.nodes, "The number of nodes");
  count("--edges", options.edges, "The number of edges, counting both directions");
  count("--features", options.features, "The number of features of each node");
  count("--classes", options.classes, "The number of classes");
  count("--rows", options.rows, "For clicks: the number of rows to train on (default 1000000)");
  count("--seed", options.seed, "Another seed gives another graph (default 0)");
  command->add_flag("--overwrite", options.overwrite, "Write into a folder that is not empty");
  return command;
}

CLI::App* add_report(CLI::App& app, ReportOptions& options) {
  CLI::App* command = app.add_subcommand("report", "Write one HTML page about some runs");
  command->add_option("RUN", options.runs, "Folders of runs or of a sweep, shown side by side")
      ->required()
      ->type_name("");
  command->add_option("--out", options.out, "The page to write")->required()->type_name("FILE");
  return command;
}

CLI::App* add_on_config(CLI::App& app, const char* name, const char* help, std::vector<std::string>& words,
                        int& verbosity) {
  CLI::App* command = app.add_subcommand(name, help);
  add_config(*command, words);
  add_verbosity(*command, verbosity);
  return command;
}

std::vector<CommandWords> command_words(const CLI::App& app) {
  std::vector<CommandWords> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    CommandWords& words =
        commands.emplace_back(CommandWords{command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames())
        words.options.emplace_back("--" + name, option->get_description());
      words.takes_keys |= option->get_type_name() == "[KEY=VALUE]";
    }
  }
  return commands;
}

// The command is the first word that is no option. Where that names none, it is `train`.
void put_command_first(std::vector<std::string>& arguments, CLI::App& app) {
  const auto is_word = [](const std::string& text) { return text == "-" || !text.starts_with('-'); };
  const auto word = std::find_if(arguments.begin(), arguments.end(), is_word);
  if (word == arguments.end()) return;
  if (app.get_subcommands([&](CLI::App* command) { return command->get_name() == *word; }).empty()) {
    arguments.insert(arguments.begin(), "train");
  } else {
    std::rotate(arguments.begin(), word, word + 1);
  }
}

}  // namespace

void run_command_line(std::vector<std::string> arguments) {
  CLI::App app("gnntrain trains graph neural networks.", "gnntrain");
  app.footer(kFooter)->require_subcommand(0, 1)->set_version_flag("--version", "gnntrain " GNNTRAIN_VERSION);
  int verbosity = 0;
  TrainOptions train_options;
  CLI::App* train = add_train(app, train_options);
  add_verbosity(*train, verbosity);
  std::vector<std::string> data_words;
  CLI::App* init = app.add_subcommand("init", "Look at your files, and print a commented config for them");
  init->add_option("PATH", data_words, "Tables, folders of tables, a database, a data set, or an archive")
      ->required()
      ->type_name("");
  StarterOptions starter;
  CLI::Option* links = init->add_flag_callback(
      "--links", [&] { starter.task = StarterTask::links; },
      "Predict the edges, which needs no labels and no node table");
  CLI::Option* rows = init->add_flag_callback(
                              "--rows", [&] { starter.task = StarterTask::rows; },
                              "Stream the files as labelled rows, such as a click log")
                          ->excludes(links);
  CLI::Option* graphs =
      init->add_flag_callback(
              "--graphs", [&] { starter.task = StarterTask::graphs; },
              "Predict for each of many graphs, from a table of graphs, one of nodes and one of edges")
          ->excludes(links, rows);
  CLI::Option* label = init->add_option("--label", starter.label, "The column to predict")
                           ->type_name("TABLE.COLUMN")
                           ->excludes(links);
  CLI::Option* forecast = init->add_option("--forecast", starter.forecast,
                                           "Predict which nodes will have no row in a timed table")
                              ->type_name("NODES:TABLE")
                              ->excludes(links, rows, graphs, label);
  init->add_option("--window", starter.window, "How far ahead a forecast looks, such as 30d")
      ->type_name("SPAN")
      ->needs(forecast);
  forecast->needs("--window");
  init->add_option("--encoding", starter.encoding, "That of the text files, if it is not UTF-8")
      ->type_name("NAME");
  add_verbosity(*init, verbosity);
  CLI::App* check = add_on_config(app, "check", "Describe the data and the memory plan, and warn of leaks",
                                  data_words, verbosity);
  CLI::App* prepare =
      add_on_config(app, "prepare", "Import the data into the cache now", data_words, verbosity);
  std::filesystem::path examples;
  prepare
      ->add_option("--examples", examples,
                   "Also write each example, with its label and its side of the split")
      ->type_name("FILE");

  EvalOptions eval_options;
  CLI::App* eval = add_eval(app, eval_options);
  add_verbosity(*eval, verbosity);
  PredictOptions predict_options;
  CLI::App* predict = add_predict(app, predict_options);
  add_verbosity(*predict, verbosity);
  ExplainOptions explain_options;
  CLI::App* explain = add_explain(app, explain_options);
  add_verbosity(*explain, verbosity);

  SweepOptions sweep_options;
  CLI::App* sweep = add_sweep(app, sweep_options);
  add_verbosity(*sweep, verbosity);
  std::vector<std::string> tune_words;
  CLI::App* tune = app.add_subcommand("tune", "Measure the runtime settings, and print the best as YAML");
  add_config(*tune, tune_words);
  add_verbosity(*tune, verbosity);
  GenerateOptions generate_options;
  CLI::App* generate = add_generate(app, generate_options);
  add_verbosity(*generate, verbosity);
  ReportOptions report_options;
  CLI::App* report = add_report(app, report_options);
  CLI::App* doctor =
      app.add_subcommand("doctor", "Show the CPUs, MPI and the GPUs, and check each GPU against the CPU");
  bool is_quick = false;
  doctor->add_flag("--quick", is_quick, "Leave out the checks at the size of a real step");
  bool as_manual = false;
  CLI::App* schema = app.add_subcommand("schema", "Print the JSON Schema of the config, for editors");
  schema->add_flag("--man", as_manual, "Print the config's reference as scdoc source instead");

  std::string shell;
  CLI::App* completion =
      app.add_subcommand("completion", "Print the script that completes these commands in a shell");
  completion->add_option("SHELL", shell, "bash or zsh")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh"}).description(""))
      ->type_name("");

  put_command_first(arguments, app);
  std::reverse(arguments.begin(), arguments.end());  // As CLI11 wants them.
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return print_result(app.help());
  } catch (const CLI::CallForVersion& version) {
    return print_result(fmt::format("{}\n", version.what()));
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + ' ';
    throw ConfigError(error.what(), fmt::format("see `gnntrain {}--help`", command));
  }

  start_logging(doctor->parsed() ? -1 : verbosity);
  if (doctor->parsed()) return run_doctor(is_quick);
  if (train->parsed()) return run_train(train_options);
  if (init->parsed()) return run_init(data_words, starter);
  if (check->parsed()) return run_check(data_words);
  if (prepare->parsed()) return run_prepare(data_words, examples);
  if (eval->parsed()) return run_eval(eval_options);
  if (predict->parsed()) return run_predict(predict_options);
  if (explain->parsed()) return run_explain(explain_options);
  if (sweep->parsed()) return run_sweep(sweep_options);
  if (tune->parsed()) return run_tune(tune_words);
  if (generate->parsed()) return run_generate(generate_options);
  if (report->parsed()) return run_report(report_options);
  if (schema->parsed())
    return print_result(as_manual ? config::reference_page<Experiment>() : config::json_schema<Experiment>());
  if (completion->parsed())
    return print_result((shell == "bash" ? bash_completion : zsh_completion)(command_words(app)));
  throw ConfigError("no config was given", "run `gnntrain CONFIG`, or see `gnntrain --help`");
}

}  // namespace gnntrain
