"""The `aha` back end: the harness's `hf` back end with faster generation that records scores."""
