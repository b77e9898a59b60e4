"""The model passes, cached and shared between processes. A model is loaded only for what the cache lacks."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from huggingface_hub import try_to_load_from_cache

from analyzer.errors import AhaError
from analyzer.model import processes
from analyzer.model.jobs import Prompt, Replay
from analyzer.model.options import LoadOptions
from analyzer.store import Store, key_of
from analyzer.text.word_lists import WordLists
from analyzer.trace import Checkpoint

if TYPE_CHECKING:
    from analyzer.model.worker import Answers, Worker

Job = TypeVar("Job", Prompt, Replay)

# Answers that each process hands to the others at a time; a prompt's hidden states can take a megabyte.
ANSWERS_PER_ROUND = 64
MODEL_FILES = {".bin", ".jinja", ".json", ".model", ".py", ".safetensors", ".txt"}


class ModelPasses:
    """Yields (job index, answer) for every job, in every process. `jobs` says how to read an answer."""

    def __init__(self, checkpoint: Checkpoint, options: LoadOptions, words: WordLists) -> None:
        self.checkpoint = checkpoint
        self._options, self._words = options, words
        self._store = Store()
        self._worker: Worker | None = None
        self._identity = self._identify()

    def replay(self, jobs: Sequence[Replay]) -> "Answers":
        return self._answers(jobs, self._words.fingerprint, lambda worker, jobs: worker.replay(jobs))

    def hidden_states(self, jobs: Sequence[Prompt]) -> "Answers":
        return self._answers(jobs, "states", lambda worker, jobs: worker.hidden_states(jobs))

    def describe(self) -> dict[str, Any]:
        """The device and dtype that the answers came from, and the words that are no single token."""
        return json.loads(self._store.get(self._description_key()) or b"{}")

    def unload(self) -> None:
        if self._worker:
            from analyzer.model.hardware import release_memory

            self._worker = None
            release_memory()

    def _answers(
        self, jobs: Sequence[Job], kind: str, compute: Callable[["Worker", list[Job]], "Answers"]
    ) -> Iterator[tuple[int, bytes]]:
        def key(index: int) -> str:
            return key_of(self._identity, kind, jobs[index].key)

        mine = range(processes.rank(), len(jobs), processes.count())
        if any(self._store.get(key(index)) is None for index in mine):
            worker = self._load()
            missing = [index for index in mine if self._store.get(key(index)) is None]
            try:
                for number, answer in compute(worker, [jobs[index] for index in missing]):
                    self._store.put(key(missing[number]), answer)
            except (RuntimeError, MemoryError) as error:
                _explain_if_out_of_memory(self.checkpoint, error)
                raise
        for start in range(0, -(-len(jobs) // processes.count()), ANSWERS_PER_ROUND):
            stored = [(index, self._store.get(key(index))) for index in mine[start:][:ANSWERS_PER_ROUND]]
            for index, found in processes.gather(stored, self._options.device):
                if found is None:
                    raise AhaError(f"Results vanished from {self._store.folder}. Raise AHA_EVAL_CACHE_GB.")
                yield index, found

    def _load(self) -> "Worker":
        if self._worker is None:
            from analyzer.model.loading import load
            from analyzer.model.worker import Worker

            name = self.checkpoint.peft or self.checkpoint.pretrained
            self._worker = Worker(name, *load(self.checkpoint, self._options), self._words)
            self._identity = self._identify()  # loading may have downloaded newer files
            self._store.put(self._description_key(), json.dumps(self._worker.describe()).encode())
        return self._worker

    def _description_key(self) -> str:
        return key_of(self._identity, self._words.fingerprint, "description")

    def _identify(self) -> str:
        checkpoint = self.checkpoint
        names = (checkpoint.pretrained, checkpoint.tokenizer, checkpoint.peft)
        files = [name and _files(name, checkpoint.revision, checkpoint.subfolder) for name in names]
        return key_of(vars(checkpoint), files, self._options.device, self._options.dtype)


def _files(name: str, revision: str | None, subfolder: str | None) -> object:
    """What changes when a model's files do, found without reading them and without the network."""
    folder = Path(name).expanduser() / (subfolder or "")
    if folder.is_dir():
        files = sorted(file for file in folder.resolve().iterdir() if file.suffix in MODEL_FILES)
        return [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    # The path of a file in the hub's cache holds its commit.
    configs = (
        Path(subfolder or "", f"{kind}config.json").as_posix() for kind in ("", "adapter_", "tokenizer_")
    )
    paths = (try_to_load_from_cache(name, config, revision=revision) for config in configs)
    try:
        return [path for path in paths if isinstance(path, str)]
    except ValueError:  # neither a folder nor a name on the hub, as loading will say
        return None


def _explain_if_out_of_memory(checkpoint: Checkpoint, error: Exception) -> None:
    from analyzer.model.hardware import is_out_of_memory

    if is_out_of_memory(error):
        raise AhaError(
            f"{checkpoint.pretrained} ran out of memory. Use --device-map auto or a smaller --dtype."
        ) from error
