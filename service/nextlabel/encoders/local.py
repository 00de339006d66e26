"""An encoder that runs in this process: which of a model's weights, and with which runtime."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from nextlabel.encoder_identity import Identity
from nextlabel.encoders import configuration, files, onnx, pytorch, windows
from nextlabel.encoders.configuration import Configuration
from nextlabel.encoders.files import Files
from nextlabel.encoders.interface import Changed, Encoder, EncoderError, Unsupported
from nextlabel.encoders.windows import Runner, WindowedEncoder
from nextlabel.settings import RECOMMENDED, ModelOptions


class _Runtime(Protocol):
    """A module that runs models from their files."""

    NAME: str
    EXTRA: str
    PACKAGES: tuple[str, ...]

    def find_weights(self, files: Files, config: Configuration, wanted: str | None) -> str | None:
        """The main file of weights that it would run, if any."""

    def file_names(self, files: Files, config: Configuration, weights: str) -> list[str]:
        """All that it would read. Stored digests depend on this list."""

    def open_runner(self, files: Files, config: Configuration, weights: str) -> Runner: ...


_RUNTIMES: tuple[_Runtime, ...] = (onnx, pytorch)  # in order of preference


@dataclass(frozen=True)
class _Opened:
    runner: Runner
    dimensions: int


Runners = dict[tuple[str, Configuration], _Opened]  # by the digest of the files


def open_encoder(
    name: str, options: ModelOptions, pinned: Identity | None, runners: Runners
) -> Encoder:
    """`runners` has the models that are in memory already, and gains this one."""
    if pinned and options.url:
        raise Changed(f"It was run from the file {pinned.weights}, and now it has a `url`.")
    source = options.model or name
    if not Path(source).is_dir():
        source = RECOMMENDED.get(source, source)
    found = _find(source, options, pinned)
    config = configuration.read(found).overridden(
        prefix=(pinned or options).prefix,
        window=(pinned or options).window,
        is_trusted=options.trust_remote_code,
    )
    wanted = (pinned or options).weights
    failures = []
    for runtime in _RUNTIMES:
        weights = runtime.find_weights(found, config, wanted)
        if not weights:
            continue
        try:
            return _open(name, runtime, found, config, weights, pinned, runners)
        except EncoderError as failure:
            # While the hub is down, the next runtime's files may be in the cache.
            if not (isinstance(failure, Unsupported) or failure.is_transient):
                raise
            failures.append(failure)
    if failures:
        reasons = dict.fromkeys(str(failure) for failure in failures)
        is_transient = any(failure.is_transient for failure in failures)
        raise EncoderError(" ".join(reasons), is_transient=is_transient)
    if pinned:
        raise Changed(f"It no longer has {pinned.weights}.")
    raise EncoderError(
        f"It has no {wanted} that can be run."
        if wanted
        else "It has no weights, such as onnx/model.onnx or model.safetensors."
    )


def _find(source: str, options: ModelOptions, pinned: Identity | None) -> Files:
    # Only the operator chooses the revision of code that will be run.
    if pinned and pinned.source == source and not options.trust_remote_code:
        return files.find(source, pinned.revision)
    found = files.find(source, options.revision)
    if options.revision and not found.commit:
        raise EncoderError("It is a folder, so it takes no `revision`.")
    return found


def _open(
    name: str,
    runtime: _Runtime,
    found: Files,
    config: Configuration,
    weights: str,
    pinned: Identity | None,
    runners: Runners,
) -> Encoder:
    if not all(map(find_spec, runtime.PACKAGES)):
        raise Unsupported(f"To run its {weights}, install nextlabel's `{runtime.EXTRA}` extra.")
    digest = found.digest({*config.file_names, *runtime.file_names(found, config, weights)})
    if pinned and digest != pinned.digest:
        raise Changed(
            f"Its {weights}, tokenizer or configuration is not the one that was recorded: "
            f"their digest was {pinned.digest[:12]}, and is now {digest[:12]}."
        )
    if (digest, config) not in runners:
        runner = runtime.open_runner(found, config, weights)
        [sample] = windows.embed(runner, [windows.Window(f"{config.prefix}A text.", tokens=1)])
        runners[digest, config] = _Opened(runner, len(sample))
    opened = runners[digest, config]
    identity = Identity(
        name=name,
        revision=found.commit,
        weights=weights,
        digest=digest,
        dimensions=opened.dimensions,
        source=found.source,
        runtime=runtime.NAME,
        pooling="+".join(config.pooling),
        prefix=config.prefix,
        window=config.window,
        max_windows=windows.max_windows(config.window),
    )
    return WindowedEncoder(pinned or identity, opened.runner)
