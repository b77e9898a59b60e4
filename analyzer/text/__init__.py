"""Metrics that need nothing but a response's text."""
