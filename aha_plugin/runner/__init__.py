"""Driving the harness for `aha-eval run`."""
