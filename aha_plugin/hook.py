"""Makes the harness find our tasks and back end, for releases that have no plugin mechanism.

A `.pth` file calls `install` whenever Python starts, so this module imports nothing that Python has not
loaded by then. It acts only once the harness is imported. AHA_EVAL_NO_HOOK=1 switches it off.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

TASK_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "lm_eval_tasks", "configs")


def install() -> None:
    if not os.environ.get("AHA_EVAL_NO_HOOK") and _Finder not in map(type, sys.meta_path):
        sys.meta_path.insert(0, _Finder())


def register_backend(_: object = None) -> None:
    import lm_eval.models  # noqa: F401  (a model registered before these would hide them)
    from lm_eval.api.registry import model_registry

    if "aha" not in model_registry:
        model_registry.register("aha", target="aha_plugin.backend.model:AhaLM")


def _register_tasks(module: "ModuleType") -> None:
    from functools import wraps

    original = module.TaskManager.__init__

    @wraps(original)
    def with_our_tasks(
        self: object, verbosity: "Any" = None, include_path: "Any" = None, *args: "Any", **kwargs: "Any"
    ) -> None:
        paths = list(include_path) if isinstance(include_path, list | tuple) else [include_path]
        theirs = [path for path in paths if path and os.path.realpath(path) != os.path.realpath(TASK_FOLDER)]
        # Ours come first, so that a task of the user's with the same name wins.
        original(self, verbosity, [TASK_FOLDER, *theirs], *args, **kwargs)

    module.TaskManager.__init__ = with_our_tasks


def _print_our_errors_plainly(_: "ModuleType") -> None:
    from analyzer.errors import AhaError

    original = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, traceback: "Any") -> None:
        if isinstance(error, AhaError):
            print(f"aha-eval: {error}", file=sys.stderr)
        else:
            original(kind, error, traceback)

    sys.excepthook = report


_AFTER_IMPORT = {
    "lm_eval.tasks.manager": _register_tasks,
    "lm_eval.models": register_backend,
    "lm_eval._cli": _print_our_errors_plainly,
}


class _Finder:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name not in _AFTER_IMPORT:
            return None
        others = (f for f in sys.meta_path if not isinstance(f, _Finder) and hasattr(f, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        self._loader.exec_module(module)
        try:
            _AFTER_IMPORT[module.__name__](module)
        except Exception as error:  # a harness that we do not know must still run its own tasks
            print(f"aha-eval could not register with {module.__name__}: {error!r}", file=sys.stderr)
