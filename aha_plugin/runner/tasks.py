"""Finding the tasks that a command line names, before any model is loaded."""

from dataclasses import dataclass
from typing import Any

from lm_eval.tasks import TaskManager

from aha_plugin.hook import TASK_FOLDER
from analyzer.errors import AhaError
from lm_eval_tasks import parse_task_name


@dataclass(frozen=True)
class Tasks:
    members: list[str]  # with our groups expanded

    @property
    def all_ours(self) -> bool:
        return all(map(parse_task_name, self.members))

    def manager(self, metadata: dict[str, Any]) -> Any:
        return _manager(with_built_in=not self.all_ours, metadata=metadata)


def resolve_tasks(listed: str) -> Tasks:
    patterns = [pattern.strip() for pattern in listed.split(",")]
    # Indexing the harness's own tasks takes seconds.
    manager = _manager(with_built_in=not all(pattern.startswith("aha") for pattern in patterns), metadata={})
    members = []
    for pattern in patterns:
        matches = manager.match_tasks([pattern])
        if not matches:
            raise AhaError(
                f"Unknown task {pattern!r}. Ours are aha_kk_n3 to aha_kk_n10, aha_countdown_n3 to "
                "aha_countdown_n10, and the groups aha_kk, aha_countdown and aha. "
                "`lm_eval ls tasks` lists all."
            )
        for name in matches:
            ours = [
                task for task in manager.all_subtasks if parse_task_name(task) and task.startswith(name + "_")
            ]
            members += sorted(ours, key=lambda task: parse_task_name(task) or ()) or [name]
    return Tasks(list(dict.fromkeys(members)))


def _manager(*, with_built_in: bool, metadata: dict[str, Any]) -> Any:
    return TaskManager(include_path=TASK_FOLDER, include_defaults=with_built_in, metadata=metadata)
