import io
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.text import Text

from analyzer.errors import AhaError
from analyzer.report.colours import looks
from analyzer.report.examples import reflection_examples
from analyzer.report.figures import sheet
from analyzer.report.figures.labels import distinct_labels, inches, label, short_names
from analyzer.report.plots import Plots
from tests.analyzer.report.studies import AHA, simulated_parts, study_of

pytestmark = pytest.mark.filterwarnings("error")
PLOTS = [name for name in vars(Plots) if name.startswith("plot_")]


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def bar_lengths(axes):
    return [[path.vertices[:, 0].max() for path in bars.get_paths()] for bars in axes.collections]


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


def test_ticks_of_a_narrow_panel_stand_apart():
    with sheet.new_sheet([]) as page:
        panels = page.panels(5, 5, 0.5, left=0.3)
        for axes, limits in zip(
            panels, [(-0.87, 0.35), (-0.011, 0.011), (9000, 10100), (0, 1), (-3, 4)], strict=True
        ):
            axes.set(xlim=limits, yticks=[])
    assert_legible(page.figure)
    assert list(panels[0].get_xticks()) == [-0.5, 0]
    assert all(len(axes.get_xticks()) > 1 for axes in panels)


def test_long_names_keep_what_tells_them_apart():
    sizes, waits = ("1.5B", "7B", "14B"), (2, 4)
    names = {
        f"DeepSeek-R1-Distill-Qwen-{s} [temperature=0.6, force wait {w}]": (s, w)
        for s in sizes
        for w in waits
    }
    study = study_of(
        simulated_parts(dict.fromkeys(names, AHA), puzzles=2, levels=(3,), tasks=("kk",), length=2)
    )
    for figure in (study.plot_collapse(), study.plot_rasm(), study.plot_openers()):
        shown = [text for text in texts(figure) if "…" in text]
        for text, (size, wait) in zip(shown, names.values(), strict=True):
            assert f"-{size}" in text and text.endswith(f"{wait}]")


def test_labels_differ_even_where_no_difference_fits_and_escapes_and_numbers_stay_whole():
    shown = distinct_labels(tuple(f"{'x' * 50}{digit}{'x' * 50}" for digit in "123"), 1.0).values()
    assert len(set(shown)) == 3 and max(map(inches, shown)) <= 1.0
    assert label("首先我们", 1.2) == "[U+9996]…[U+4EEC]"
    cut = {label("Distill-14-Instruct", width / 20) for width in range(4, 20)}
    assert all(("1" in text) == ("4" in text) for text in cut)


def test_long_openers_fit_beside_a_wide_panel(analyze_rows):
    assert_legible(analyze_rows([{"response": "所以，好。 Incomprehensibilities abound."}]).plot_openers())


def test_a_figure_that_the_user_saves_has_each_font_once_as_truetype(written):
    figure, alone, paged = written.plot_reflection(), io.BytesIO(), io.BytesIO()
    figure.savefig(alone, format="pdf")
    assert b"/Type3" not in alone.getvalue() and alone.getvalue().count(b"/FontFile2") == 2
    assert matplotlib.rcParams["pdf.fonttype"] == 3
    with PdfPages(paged) as pages:
        pages.savefig(figure)
    assert b"/Type3" in paged.getvalue() and b"/FontFile2" not in paged.getvalue()


def test_a_missing_level_breaks_a_line_and_responses_without_one_are_drawn(uneven):
    figure = uneven.plot_accuracy()
    assert np.isnan(figure.axes[0].lines[1].get_ydata()).tolist() == [False, True, False]
    assert any(text.endswith(", no level") for text in texts(figure))
    assert list(figure.axes[len(figure.axes) // 2].lines[1].get_xdata()) == [0]


@pytest.mark.parametrize("name", ["plot_positions", "plot_rasm", "plot_rasm_shape"])
def test_what_loops_change_is_drawn_without_them_and_with_them(name):
    def drawn(parts):
        figure = getattr(study_of(parts), name)()
        return figure, [axes.lines[0].get_xydata() for axes in figure.axes]

    parts = simulated_parts({"m": AHA}, puzzles=3, levels=(3,), tasks=("kk",), length=30)
    sentences = parts["sentences"].copy()
    loop = (sentences["trace"] == 0) & (sentences["start"] > 100)
    sentences.loc[loop, ["prob", "rasm"]] = np.float32([1, 15])
    plain, whole = drawn(parts | {"sentences": sentences})
    _, before = drawn(parts | {"sentences": sentences.assign(forced=loop)})
    figure, both = drawn(parts | {"sentences": sentences.assign(before_loop=~loop)})
    for shown, expected in zip(both, before + whole, strict=True):
        np.testing.assert_allclose(shown, expected)
    assert [text for text in texts(figure) if "loops" in text] == [
        "Sentences before loops",
        "All sentences, loops included",
    ]
    assert not any("loops" in text for text in texts(plain))
    assert_legible(figure)


def test_one_loop_does_not_decide_figure_3(analyze_rows):
    responses = {"a": ["Wait here. So on.", "Hmm. " * 2000], "b": ["So on. So forth."] * 2}
    rows = [{"model": m, "id": i, "response": r} for m in responses for i, r in enumerate(responses[m])]
    before, whole = analyze_rows(rows, pairs=[("b", "a")]).plot_openers().axes
    assert [text.get_text() for text in before.texts] == ["Wait", "So"]
    assert np.allclose(bar_lengths(before), [[50, 50], [0, 100]])
    assert whole.texts[0].get_text() == "Hmm"


def test_a_model_chosen_without_its_baseline_is_drawn_alone_on_all_its_responses(analyze_rows):
    rows = [("a", "t", "Wait."), ("a", "u", "Hmm. Hmm no. Hmm yes."), ("b", "t", "So.")]
    rows = [{"model": model, "task": task, "id": 0, "response": text} for model, task, text in rows]
    figure = analyze_rows(rows, pairs=[("b", "a")]).plot_openers(models=["a"])
    assert np.allclose(bar_lengths(*figure.axes), [[75, 25]])
    assert not any(text == "b" or "pair" in text for text in texts(figure))


def test_figure_4_marks_a_forced_wait_and_not_as_a_reflection(forced):
    (wait,) = [text for text in forced.plot_trace(0).texts if "Wait" in text.get_text()]
    assert wait.get_text().startswith("⟦Forced⟧Wait") and wait.get_weight() == "normal"


def test_examples_come_from_the_largest_tasks_and_from_runs_without_an_intervention(analyze_rows):
    rows = [("plain", "large", "So.")] * 3 + [("pushed", "large", "Wait, no.")] * 4
    rows += [("plain", "medium", "So.")] * 2 + [("plain", "small", "Wait.")]
    study = analyze_rows(
        [{"model": m, "task": t, "id": i, "response": r} for i, (m, t, r) in enumerate(rows)]
    )
    study = replace(study, models=study.models.assign(force_wait=[0, 2]))
    chosen = study.traces.loc[reflection_examples(study), ["model", "task"]]
    assert chosen.to_numpy().tolist() == [["plain", "large"], ["plain", "medium"]]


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
    assert np.allclose(bar_lengths(axes), [[50, 25, 0, 25], [0, 0, 25, 75]])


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


@pytest.mark.parametrize(("baselines", "kind"), [("ab", "aha"), ("aa", "aha"), ("aa", "intervention")])
def test_models_with_the_same_role_in_a_family_differ_in_colour(baselines, kind):
    pairs = pd.DataFrame({"baseline": list(baselines), "model": ["b", "c"], "kind": kind})
    found = looks(SimpleNamespace(models=pd.DataFrame({"model": list("abcd")}), pairs=pairs))
    assert len({look.colour for look in found.values()}) == 4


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
