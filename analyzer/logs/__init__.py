"""From files on disk to traces: each response once, under the name of the run that produced it."""

from analyzer.logs.reading import Logs, open_logs

__all__ = ["Logs", "open_logs"]
