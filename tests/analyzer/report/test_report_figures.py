import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from analyzer.errors import AhaError
from analyzer.report.colours import looks
from analyzer.report.figures import sheet
from analyzer.report.figures.labels import inches, label, short_names
from analyzer.report.plots import Plots
from tests.analyzer.report.studies import AHA, simulated_parts, study_of

pytestmark = pytest.mark.filterwarnings("error")
PLOTS = [name for name in vars(Plots) if name.startswith("plot_")]


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def drawn_labels(figure):
    """The text and the box of everything written on a figure."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    found, draw = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text():
            found.append((text.get_text(), text.get_window_extent(renderer)))
        draw(text, renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.draw(renderer)
    return found


def assert_legible(figure):
    labels = drawn_labels(figure)
    assert labels
    for index, (text, box) in enumerate(labels):
        inner = box.padded(-1.5)
        assert figure.bbox.contains(*inner.min) and figure.bbox.contains(*inner.max), f"{text!r} is clipped"
        for other, other_box in labels[:index]:
            assert not inner.overlaps(other_box.padded(-1.5)), f"{text!r} overlaps {other!r}"


@pytest.mark.parametrize("name", PLOTS)
def test_no_label_is_clipped_or_overlaps(complete, name):
    assert_legible(getattr(complete, name)())


@pytest.mark.parametrize("scale", [0.001, 3000])
def test_hidden_states_of_any_size_stay_legible(complete, scale):
    points = complete.projections
    scaled = replace(
        complete, projections=points.assign(pc1=scale * points["pc1"], pc2=scale * points["pc2"])
    )
    assert_legible(scaled.plot_hidden_states())


def test_many_models_with_long_names_stay_legible():
    names = [f"org/{'A-Rather-Long-Name-' * 4}{index} [thinking on]" for index in range(27)]
    study = study_of(
        simulated_parts(dict.fromkeys(names, AHA), puzzles=2, levels=(3,), tasks=("kk",), length=2)
    )
    figure = study.plot_collapse()
    assert_legible(figure)
    assert len({text for text in texts(figure) if text.endswith("[thinking on]")}) == 27


def test_points_and_bars_are_the_tables_values(complete):
    model = complete.models["model"][1]
    rows = complete.summary[complete.summary["model"] == model]
    bars, line = complete.plot_accuracy(models=[model]).axes[0].lines
    assert list(line.get_xdata()) == [3, 7]
    assert line.get_ydata() == pytest.approx(100 * rows["accuracy"].to_numpy())
    ends = 100 * rows[["accuracy_low", "accuracy_high"]].to_numpy()
    assert bars.get_ydata().reshape(-1, 3)[:, :2] == pytest.approx(ends)
    assert line.get_color() == looks(complete)[model].colour


def test_figure_3_ranks_a_pairs_contrast_both_ways(analyze_rows):
    responses = {
        "a": "Wait here. Wait more. Hmm yes. So on.",
        "b": "So on. So forth. So it is. Thus it ends.",
    }
    study = analyze_rows(
        [{"model": m, "id": 0, "response": r} for m, r in responses.items()], pairs=[("b", "a")]
    )
    (axes,) = study.plot_openers().axes
    assert [text.get_text() for text in axes.texts] == ["Wait", "Hmm", "Thus", "So"]
    lengths = [[path.vertices[:, 0].max() for path in bars.get_paths()] for bars in axes.collections]
    assert np.allclose(lengths, [[50, 25, 0, 25], [0, 0, 25, 75]])


def test_figure_4_colours_each_sentence_by_its_own_value(written):
    figure = written.plot_trace(0)
    (boxes,) = figure.artists
    colours = [matplotlib.colors.to_hex(colour) for colour in boxes.get_facecolors()]
    assert colours[:3] == ["#fbc9a8", "#6fa3dc", "#eef2f4"]
    bold = [text.get_text() for text in figure.texts[1:] if text.get_weight() == "bold"]
    assert len(bold) == 1 and bold[0].startswith("Wait, that is")


def test_untrusted_text_stays_text_whatever_the_users_settings(written):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        figures = [written.plot_trace(7), written.plot_accuracy(), written.plot_openers()]
        assert matplotlib.rcParams["font.size"] == 30
    for figure in figures:
        assert_legible(figure)
    assert any(r"$\frac{$|[red][U+4E2D][U+1F642]\x1b[2J" in text for text in texts(figures[1]))


def test_a_name_that_starts_with_an_underscore_is_in_the_legend(analyze_rows):
    study = analyze_rows([{"model": "_m", "level": level, "response": "Yes."} for level in (1, 2)])
    assert "_m" in texts(study.plot_collapse())


def test_what_does_not_fit_is_said(complete, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_HEIGHT", 3.0)
    figure = complete.plot_hidden_states()
    assert figure.get_figheight() < 3.5
    assert any(text.startswith("More did not fit") for text in texts(figure))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("plot_probability", {}, "--load-models"),
        ("plot_hidden_states", {}, "--load-models"),
        ("plot_checkpoints", {}, "aha-eval run"),
        ("plot_collapse", {"models": ["nobody"]}, "no model 'nobody'. It has: 'thinker'"),
        ("plot_openers", {"unit": "letter"}, "'word' or 'token'"),
        ("plot_trace", {"colour": "red"}, "'prob' or 'rasm'"),
    ],
)
def test_errors_name_the_way_out(written, name, options, message):
    with pytest.raises(AhaError, match=message):
        getattr(written, name)(**options)


def test_hidden_states_of_an_unknown_task_name_the_known_ones(complete):
    with pytest.raises(AhaError, match="Choose from: 'all'"):
        complete.plot_controls(task="gsm8k")


def test_levels_that_are_partly_unknown_can_be_drawn(complete):
    def unknown_at_7(table):
        return table.assign(level=table["level"].where(table["level"] != 7))

    study = replace(
        complete, summary=unknown_at_7(complete.summary), rasm_density=unknown_at_7(complete.rasm_density)
    )
    assert {"3", "–"} <= set(texts(study.plot_rasm()))
    assert "Level" not in texts(study.plot_probability())


def test_pairs_are_recognisable_and_no_two_models_look_alike():
    names = [f"m{index}" for index in range(27)]
    pairs = pd.DataFrame({"baseline": names[:5], "model": names[5:10], "kind": "aha"})
    found = looks(SimpleNamespace(models=pd.DataFrame({"model": names}), pairs=pairs))
    assert len({(look.colour, look.marker) for look in found.values()}) == 27
    for baseline, model in zip(names[:5], names[5:10], strict=True):
        one, other = found[baseline], found[model]
        hues = [matplotlib.colors.rgb_to_hsv(matplotlib.colors.to_rgb(x.colour))[0] for x in (one, other)]
        assert hues[0] == pytest.approx(hues[1], abs=0.01)
        assert (one.line, other.line, one.marker) == ("dashed", "solid", other.marker)


def test_labels_fit_and_names_stay_distinct():
    shown = label("start-" + "x" * 10_000 + "-end", 1.5)
    assert inches(shown) <= 1.5 and shown.startswith("start") and shown.endswith("-end")
    names = short_names(["a/m", "b/m", "a/n [x=1/2]"])
    assert list(names.values()) == ["a/m", "b/m", "n [x=1/2]"]


def test_matplotlib_is_imported_late_and_pyplot_never():
    script = (
        "import sys, analyzer.report.plots; assert 'matplotlib' not in sys.modules;"
        "import analyzer.report.files, analyzer.report.figures.latent, analyzer.report.figures.trends;"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
