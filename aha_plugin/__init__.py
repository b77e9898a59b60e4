"""The harness plugin and the `aha-eval` command. Python imports this at start-up, so it stays empty."""
