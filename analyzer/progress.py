"""A progress bar for work that is measured in tokens."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

# A log file cannot redraw a bar, so it gets a line this often.
SECONDS_BETWEEN_LINES = 30.0
# The speed changes as a batch empties and its responses grow, so it is taken over the recent past.
RATE_SECONDS = 30.0

# Takes the tokens just computed, the items finished so far, and an estimate of the tokens left. That is None
# while prompts are being read, when the speed says nothing of the speed to come.
Advance = Callable[[int, int, float | None], None]


@contextmanager
def token_progress(title: str, total: int, *, finished: int = 0, hidden: bool = False) -> Iterator[Advance]:
    console = Console(stderr=True, quiet=hidden)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[state]}"),
    )
    last_line = time.monotonic()
    tokens = 0
    recent = deque([(last_line, tokens)])
    with Progress(*columns, console=console, refresh_per_second=2) as bar:
        task = bar.add_task(title, total=1, completed=finished == total, state=f"{finished}/{total}")

        def advance(new_tokens: int, finished: int, tokens_left: float | None) -> None:
            nonlocal tokens, last_line
            tokens += new_tokens
            now = time.monotonic()
            if tokens_left is None:
                recent.clear()
                state = f"{finished}/{total}, reading prompts"
                bar.update(task, state=state)
            else:
                while len(recent) > 1 and now - recent[0][0] > RATE_SECONDS:
                    recent.popleft()
                rate = (tokens - recent[0][1]) / max(now - recent[0][0], 1e-9)
                left = timedelta(seconds=round(tokens_left / rate))
                state = f"{finished}/{total}, {rate:,.0f} tokens/s, {left} left"
                bar.update(task, completed=tokens / (tokens + tokens_left), state=state)
            recent.append((now, tokens))
            if not console.is_terminal and now - last_line > SECONDS_BETWEEN_LINES:
                last_line = now
                console.print(f"{title} {state}", markup=False, highlight=False)

        yield advance
