"""An exception for each of the program's exit statuses."""


class Error(Exception):
    """gnntrain's own message: where, why and what to do. `output` is what it had printed as its result."""

    output: str = ""


class TrainingError(Error):
    """Training failed, as with a loss that is not finite; or an internal error. Exit status 1."""


class ConfigError(Error):
    """A bad config or argument, or a run that would be overwritten. Exit status 2."""


class DataError(Error):
    """Bad, missing or changed data, model or checkpoint. Exit status 3."""


class ResourceError(Error):
    """Memory, disk or the GPU is missing. Exit status 4."""


class RequirementError(Error):
    """Trained and saved, or evaluated, but `output.require` is not met. Exit status 5."""


class StoppedError(Error):
    """Stopped by `train.max_time` or a signal, and `resume=True` goes on. Exit status 75."""


BY_STATUS: dict[int, type[Error]] = {
    1: TrainingError,
    2: ConfigError,
    3: DataError,
    4: ResourceError,
    5: RequirementError,
    75: StoppedError,
}
