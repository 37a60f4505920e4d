gnntrain(1)

# NAME

gnntrain - train graph neural networks

# SYNOPSIS

*gnntrain* [*train*] _CONFIG_ [_KEY_=_VALUE_ ...] [_options_]

*gnntrain init* [*--links*|*--rows*|*--graphs*] [*--label* _TABLE.COLUMN_] [*--encoding* _NAME_] _PATH_...

*gnntrain init* *--forecast* _NODES_:_TABLE_ *--window* _SPAN_ _PATH_...

*gnntrain check* _CONFIG_ [_KEY_=_VALUE_ ...]

*gnntrain prepare* _CONFIG_ [_KEY_=_VALUE_ ...] [*--examples* _FILE_]

*gnntrain generate* [_PRESET_] *--out* _DIR_ [_options_]

*gnntrain eval* _RUN_ [_KEY_=_VALUE_ ...] [*--json*] [*--probe*] [*--against* _OTHER_]

*gnntrain explain* _RUN_ [_KEY_=_VALUE_ ...] [*--id* _ID_] [*--target* _ID_] [*--top* _N_] [*--at* _TIME_] [*--json*]

*gnntrain predict* _RUN_ [_KEY_=_VALUE_ ...] *--out* _FILE_ [_options_]

*gnntrain sweep* _CONFIG_ [_KEY_=_VALUE_ ...] [*--grid* _KEY_=_A_,_B_]... [*--random* _N_] [*--seeds* _N_] *--out* _DIR_

*gnntrain tune* _CONFIG_ [_KEY_=_VALUE_ ...]

*gnntrain report* _RUN_... *--out* _FILE_

*gnntrain doctor* [*--quick*]

*gnntrain schema* [*--man*]

*gnntrain completion* *bash*|*zsh*

# DESCRIPTION

*gnntrain* loads the graph that the YAML file _CONFIG_ names, builds a model and
trains it while other threads sample the next batches. The same config and seed
give the same weights, bit for bit, on any number of threads. *gnntrain*(5)
describes the config.

_CONFIG_ may be *-* for standard input. _KEY_=_VALUE_ overrides one key; the key
is dotted and the value is YAML, as in *'sampler.fanout=[15,10]'*.

Results go to standard output and logs to standard error. A progress bar appears
on a terminal only. Nothing ever prompts.

The manual, with its tutorials, is installed in _share/doc/gnntrain/docs_. The
folder _share_ lies beside the program's _bin_: under _/usr_, _/usr/local_ or a
Python environment.

# TRAINING OPTIONS

*--report-utilization*
	Print how long each stage was busy, starved and blocked, which one limits the
	run, and what to change; also write _utilization.json_. It changes no result.

*--baseline*
	Also train the model without edges, in _no-graph/_, and say whether the graph
	helped.

*--trace*
	Write _trace.json_, in Chrome's trace format, which Perfetto opens.

*--json*
	Print _result.json_ in place of the text summary. The utilization table, if
	asked for, then goes to standard error.

*--resume*
	Go on from the run folder's checkpoint. Start if there is none. If the run is
	complete, only check that its data are still the same.

*--overwrite*
	Replace an earlier run in the run folder. Its files wait in _previous-run/_
	until the new run is complete and meets *output.require*.

*--warm-start* _RUN_|_FILE_
	Start from that finished run's weights, matching ids, categories and classes
	by value. What those weights were trained on is not scored as held out.
	_FILE_ is a safetensors state dict from PyG, which must hold the whole model and
	no more; nothing is known of what it was trained on. With *train.epochs=0* the
	weights are only scored and saved.

*--print-config*
	Print the config with every default and override filled in, and exit. A key
	whose default follows from the data is left out. With *--json* it is JSON.

*-q*, *--quiet*
	Log only warnings and errors.

*-v*, *--verbose*
	Log details too.

*-h*, *--help*, *--version*
	Print help or the version, and exit.

# OTHER COMMANDS

*init* _PATH_...
	Print a commented config for these tables, folders of tables, database, data
	set or archive, and then import the data with it. It finds keys and foreign
	keys, and warns of each doubt. The label is a guess, unless *--label* names
	it. *--encoding* is that of text that is not UTF-8. With
	*--links*, or for a table of edges alone, the task is link prediction.
	With *--rows*, or for a click log, the files are streamed as labelled rows.
	With *--graphs*, the tables are those of many graphs, each with a label.
	With *--forecast* and *--window*, it predicts which of the nodes will have no
	row in that table within the window.

*check* _CONFIG_
	Print the data's counts, degrees and classes and the memory plan, and warn of
	leaks and dirty rows. Nothing is trained. The status is 4 if the plan is above
	*runtime.memory_limit*, the cgroup's limit or the machine's memory.

*prepare* _CONFIG_
	Import the data into the cache, or verify it there. Other commands import it
	when they need to. With *--examples* _FILE_, write each example with its label
	and its side of the split.

*generate* [_PRESET_] *--out* _DIR_
	Write a synthetic graph for node classification as a NumPy folder. _PRESET_
	is *arxiv-like*, *products-tenth* or *products-like*. *--nodes*, *--edges*,
	*--features* and *--classes* replace its sizes; with all four, no preset is
	needed. *--seed* picks another graph of the same kind. A folder that is not
	empty needs *--overwrite*. The preset *clicks* writes a click log instead, with
	*--rows* rows to train on.

*eval* _RUN_
	Score the saved model on the validation and test examples again. With
	*--probe*, also score a ridge regression from its embeddings to the labels.
	Examples that it was trained on are left out, and *output.require* applies.
	Of a run with *train.refit*, the held-out model is scored, unless other data
	are given. *--against* _OTHER_ also scores that run, on the examples that
	neither was trained on, and says which is the better.

*explain* _RUN_
	Say how far the validation metric falls when each column is shuffled and each
	edge type is removed. With *--id*, list the *--top* neighbours and columns
	that move that example's score most; *--at* is a forecast's time. For links
	and rankings it is the score for *--target*, or for the first recommendation.

*predict* _RUN_ *--out* _FILE_
	Write each node's id, prediction and score to a _.csv_, _.tsv_, _.parquet_ or
	_.npy_ file. Overrides such as *data.nodes.path=new.csv* apply the model to
	new tables, which need no labels. *--top-k* _K_ lists several classes,
	*--scores* adds the probability of each, and *--embeddings* writes what the
	output layer is given. Text that a spreadsheet would run as a formula gets an
	apostrophe, unless *--exact* is given; *--spreadsheet* extends that to words
	such as @ann.

	A model for links writes a row for each of a source's _K_ best targets that
	it is not yet linked to, or with *task.repeats* of all targets. With *--pairs*
	_FILE_ it scores that table's pairs. A model for whole graphs scores each graph.
	A model for rows scores its test rows, or those of *data.rows.path=*_FILE_.
	Rows and nodes with times are all scored, each as of its own. A forecast scores
	every eligible node as of *--at* _TIME_, by default just after the last row.

	*--ids* _FILE_ scores only the ids in that table or list. With *--ids - --out -*
	the model stays loaded, and answers each line of standard input with a line of
	JSON. A line is an id, an id with a tab and a time, or a JSON object with *id*
	and any of *at*, *target* and *type*. A bad line's answer has *error* and *fix*.

*sweep* _CONFIG_ *--out* _DIR_
	Train every combination of the *--grid* values with *--seeds* seeds each, and
	write _summary.csv_. Running it again goes on where it stopped. *--random* _N_
	draws that many settings, also from ranges _LOW_.._HIGH_, and stops those that
	are clearly behind.

*tune* _CONFIG_
	Time each stage alone, try the *runtime* settings, and print the best as YAML.

*report* _RUN_... *--out* _FILE_
	Write one offline HTML page about the runs or sweeps in these folders.

*doctor*
	Show the CPUs, the vector unit, the unit for bfloat16, MPI and the GPUs, or why
	there is none. Check the CPU's products in bfloat16, if it has them. On each
	GPU, check every op and some short trainings against the CPU, and exit with
	status 1 if any is wrong. *--quick* leaves out the checks at the size of a real
	step, which are slow under a tool such as compute-sanitizer.

*schema*
	Print the JSON Schema of the config, for editors. With *--man*, print the
	source of *gnntrain*(5) instead.

*completion* *bash*|*zsh*
	Print the script that completes commands, options and keys in that shell.

# FILES

A run writes the folder that *output.dir* names, by default _runs/NAME_ for a
config _NAME.yaml_. One process at a time may write it.

_config.yaml_
	The resolved config. Running it repeats the run.

_encoding.json_
	How the data's columns and labels became numbers.

_run-record.json_, _trained-on.safetensors_
	The data's fingerprint, and the examples that the weights were trained on.

_metrics.jsonl_
	A line for each epoch, written as the run goes.

_model.safetensors_
	The best weights, under PyG's parameter names.

_pca.safetensors_
	With *data.pca*.

_utilization.json_, _trace.json_
	With *--report-utilization* and *--trace*.

_events.out.tfevents.\*_
	With *output.tensorboard*.

_decision.json_, _diagnostics.json_, _explanation.json_
	The threshold and calibration; where the model errs; what *explain* found.

_result.json_
	Scores, sizes and times. It is written last: a run is finished if and only if
	this file exists.

_no-graph/_, _held-out/_, _previous-run/_
	Other runs: that of *--baseline*, the first training of *train.refit*, and the
	run that *--overwrite* is replacing.

_checkpoint/0.safetensors_, _checkpoint/1.safetensors_
	The last two checkpoints, until the run is complete.

_checkpoint/last-good.safetensors_
	Only after a loss that was not finite: the last weights known to be good.

# EXIT STATUS

*0*
	Done.

*1*
	Training failed, as with a loss that is not finite; a run of *sweep* or a check
	of *doctor* failed; or an internal error.

*2*
	A bad command line or config, or a file or run that would be overwritten.

*3*
	Bad, missing or changed data, model or checkpoint.

*4*
	A resource is missing: memory, disk, or the GPU that was asked for.

*5*
	Trained or evaluated, but *output.require* is not met.

*75*
	Stopped by SIGTERM, SIGINT, SIGUSR1, SIGHUP or *train.max_time*. Run again
	with *--resume*.

# ENVIRONMENT

*NO_COLOR*
	If set and not empty, warnings have no colour.

*XDG_CACHE_HOME*
	Imported data is kept in _gnntrain/data_ below it, or below _~/.cache_, unless
	*data.cache_dir* is set. The folder may be deleted at any time.

*TMPDIR*
	Where an archive is unpacked while it is imported, and where a large compressed
	file of streamed rows is expanded.

*SLURM_CPUS_PER_TASK*, *SLURM_CPUS_ON_NODE*
	The most threads that *runtime.threads* chooses by itself, for one rank and for
	all ranks of a host.

*CUDA_VISIBLE_DEVICES*
	The GPUs that *runtime.device* counts among.

*GNNTRAIN_CUDA_MODULE*
	The CUDA back end to load, in place of the _gnntrain-cuda.so_ that was built
	or installed with the program.

*GNNTRAIN_RANKS*
	Under *mpirun* or *srun*, the processes of *train* and *eval* work together as
	ranks of one run. With *off* each is a run of its own.

*GNNTRAIN_SUPERVISED*
	If it is not empty, progress goes to standard error as lines that start with
	"progress: ", and the end of the parent process acts as SIGTERM. The Python
	module sets it.

*GNNTRAIN_RANK_TIMEOUT*
	The whole seconds of silence after which a rank counts as lost, and the job
	ends. The default is 20. Ranks have ten times as long to start.

A config may read any variable as *${NAME}* or *${NAME:-default}*.

# EXAMPLES

Find the example configs that are installed with gnntrain. Train one, and see
where the time went:

```
SHARE=$(dirname "$(realpath "$(command -v gnntrain)")")/../share/gnntrain
gnntrain $SHARE/configs/quickstart.yaml --report-utilization
```

Start from your own tables:

```
gnntrain init my-data/ > experiment.yaml
gnntrain check experiment.yaml
```

See what the features alone can do:

	gnntrain $SHARE/configs/quickstart.yaml model.type=mlp output.dir=runs/mlp

Train on a synthetic graph without writing a config:

```
gnntrain generate arxiv-like --out arxiv-like
echo 'data: {path: arxiv-like}' | gnntrain - train.epochs=1
```

# SEE ALSO

*gnntrain*(5)
