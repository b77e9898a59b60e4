"""Our puzzles as harness tasks."""
