"""The `study.plot_...` methods."""


class Plots:
    """Figures of a study."""
