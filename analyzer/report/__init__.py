"""Shows a study's tables to people: in the terminal, as figures, and as one offline page."""
