"""report.html: its sections, their tables and the trace viewer."""
