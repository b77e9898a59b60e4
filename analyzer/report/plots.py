"""The `study.plot_...` methods. matplotlib is imported when the first one is called."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analyzer.report.figures.scope import Scope
    from analyzer.study import Study

Names = Sequence[str] | None


class Plots:
    """The report's figures, as matplotlib figures that pyplot does not track.

    `models` and `tasks` choose what is drawn; a model keeps its colour whatever is chosen. Where the
    study lacks a figure's data, the method raises an `AhaError` that names the command to run.
    """

    def plot_accuracy(self, *, models: Names = None, tasks: Names = None) -> Figure:
        """Accuracy, share cut off and length, by level."""
        from analyzer.report.figures.trends import accuracy_figure

        return accuracy_figure(self._scope(models, tasks))

    def plot_openers(self, *, unit: str = "word", models: Names = None) -> Figure:
        """Figure 3: the first words of sentences, or with `unit="token"` their first tokens."""
        from analyzer.report.figures.openers import openers_figure

        return openers_figure(self._scope(models), unit)

    def plot_reflection(self, *, models: Names = None, tasks: Names = None) -> Figure:
        """The shares of sentences that open with an anthropomorphic word or a reflection, by level."""
        from analyzer.report.figures.trends import reflection_figure

        return reflection_figure(self._scope(models, tasks))

    def plot_trace(
        self, trace: int | Sequence[int] | None = None, *, colour: str = "prob", lines: int = 20
    ) -> Figure:
        """Figure 4: the first `lines` lines of responses, with sentences coloured by "prob" or "rasm".

        `trace` is a row number of `study.traces`, or several. Without it, typical responses are shown.
        """
        from analyzer.report.examples import reflection_examples
        from analyzer.report.figures.trace import trace_figure

        scope = self._scope()
        if trace is None:
            trace = reflection_examples(scope.study)
        return trace_figure(scope, trace if isinstance(trace, Sequence) else [trace], colour, lines)

    def plot_positions(self, *, models: Names = None, tasks: Names = None) -> Figure:
        """Sentence probability by position in the response, which is Figure 4's claim."""
        from analyzer.report.figures.trends import positions_figure

        return positions_figure(self._scope(models, tasks))

    def plot_probability(self, *, models: Names = None, tasks: Names = None) -> Figure:
        """Figure 5: sentence probability by level."""
        from analyzer.report.figures.trends import probability_figure

        return probability_figure(self._scope(models, tasks))

    def plot_collapse(self, *, models: Names = None, tasks: Names = None) -> Figure:
        """Figure 6: the three kinds of collapse by level."""
        from analyzer.report.figures.trends import collapse_figure

        return collapse_figure(self._scope(models, tasks))

    def plot_rasm(self, *, models: Names = None, tasks: Names = None) -> Figure:
        """Figure 7: the density of RASM at each level."""
        from analyzer.report.figures.rasm import rasm_density_figure

        return rasm_density_figure(self._scope(models, tasks))

    def plot_hidden_states(self, *, task: str = "all", models: Names = None) -> Figure:
        """Figure 8: hidden states on two principal components, for one task or with all pooled."""
        from analyzer.report.figures.latent import hidden_states_figure

        return hidden_states_figure(self._scope(models), task)

    def plot_controls(self, *, task: str = "all", models: Names = None) -> Figure:
        """Silhouette and probe by layer, against chance and prompt length."""
        from analyzer.report.figures.latent import controls_figure

        return controls_figure(self._scope(models), task)

    def plot_rasm_shape(self, *, models: Names = None, tasks: Names = None) -> Figure:
        """Figure 9: mean, skewness, kurtosis and bimodality of RASM by level."""
        from analyzer.report.figures.trends import rasm_shape_figure

        return rasm_shape_figure(self._scope(models, tasks))

    def plot_checkpoints(self, *, models: Names = None, tasks: Names = None) -> Figure:
        """Accuracy, reflection, RASM and collapse by training step."""
        from analyzer.report.figures.trends import checkpoints_figure

        return checkpoints_figure(self._scope(models, tasks))

    def _scope(self, models: Names = None, tasks: Names = None) -> Scope:
        from analyzer.report.figures.scope import Scope

        return Scope(cast("Study", self), models, tasks)
