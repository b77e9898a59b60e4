"""What each `aha-eval` command does. `aha_plugin.cli` imports one only when it is run."""
