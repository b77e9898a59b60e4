import json
import re
from dataclasses import replace

import pandas as pd
import pytest

from analyzer.report.files import render_files
from analyzer.report.missing import NoData
from analyzer.report.page import blocks, findings, quotations
from analyzer.report.page.render import render_page
from analyzer.report.page.sections import sections
from analyzer.report.page.viewer import select_traces, viewer
from analyzer.report.plots import Plots

pytestmark = pytest.mark.filterwarnings("error")


def traces_of(models, levels=(3, 4), puzzles=range(20), repeats=1):
    keys = [models, ["kk", "countdown"], levels, puzzles, range(repeats)]
    frame = pd.MultiIndex.from_product(keys, names=["model", "task", "level", "id", "repeat"]).to_frame(
        index=False
    )
    return frame.assign(puzzle=frame["level"].astype(str) + "/" + frame["id"].astype(str))


def test_the_selection_is_even_and_keeps_models_on_the_same_puzzles():
    traces = traces_of(["a", "b"], repeats=2)
    chosen = traces.loc[select_traces(traces, [], lambda _: 10, budget=240)]
    assert chosen.groupby(["model", "task", "level"]).size().tolist() == [3] * 8
    assert (chosen.groupby(["task", "puzzle"])["model"].nunique() == 2).all()
    assert set(chosen["repeat"]) == {0}
    assert set(chosen["id"]) != {0, 1, 2}
    assert select_traces(traces, [], lambda _: 10, budget=240) == list(chosen.index)


def test_the_selection_holds_the_examples_and_a_model_with_puzzles_of_its_own():
    traces = pd.concat(
        [traces_of(["a", "b"], puzzles=range(500)), traces_of(["c"], puzzles=[900])], ignore_index=True
    )
    chosen = traces.loc[select_traces(traces, [123], lambda _: 1, budget=14)]
    assert {123, 2123} <= set(chosen.index)
    assert (chosen["model"] == "c").sum() == 4


def test_the_viewer_keeps_to_its_budget_and_says_what_it_holds(complete):
    part, whole = viewer(complete, 20_000), viewer(complete, 10**7)
    held = json.loads(part.data)["traces"]
    assert 0 < len(held) < 36 and len(part.data.encode()) < 21_000
    assert f"holds {len(held)} of the study's 36 responses" in part.statement
    assert "every response" in whole.statement and len(json.loads(whole.data)["traces"]) == 36


def test_files_are_named_after_the_papers_figures(written_files):
    names = ["accuracy", "fig3_openers", "fig4_trace", "fig6_collapse", "reflection"]
    figures = {f"figures/{name}.{kind}" for name in names for kind in ("png", "pdf")}
    assert set(written_files) == {
        "report.html",
        "leaderboard.md",
        "leaderboard.tex",
        "leaderboard.csv",
        *figures,
    }
    assert written_files["figures/fig3_openers.png"].startswith(b"\x89PNG")
    assert b"/FontFile2" in written_files["figures/fig3_openers.pdf"]


@pytest.mark.parametrize(
    ("section", "command"),
    [
        ("claims", "--pair NO_AHA AHA"),
        ("uncertainty", "--load-models"),
        ("rasm", "--load-models"),
        ("hidden-states", "--load-models"),
        ("reflection", "aha-eval run"),
        ("interventions", "--forbid-reflection"),
        ("checkpoints", "aha-eval run"),
    ],
)
def test_a_section_without_data_names_its_command(written_files, section, command):
    html = re.search(
        f'<section id="{section}">.*?</section>', written_files["report.html"].decode(), re.DOTALL
    )[0]
    assert re.search(f"<code>[^<]*{command}", html)


def test_a_complete_study_fills_every_section(complete, monkeypatch):
    # The figures have tests of their own, and are slow to draw.
    for name in vars(Plots):
        if name.startswith("plot_"):
            monkeypatch.setattr(Plots, name, lambda *_, **__: blocks.Figure())
    monkeypatch.setattr(blocks, "figure_bytes", lambda *_: b"")
    parts = sections(complete)
    assert not [block.title for part in parts for block in part.blocks if isinstance(block.content, NoData)]
    numbers = {picture.name[:4] for picture in blocks.pictures(parts)}
    assert numbers >= {f"fig{number}" for number in range(3, 10)}
    page = render_page(complete, parts).decode()
    assert "Tables 3 to 6" in page and not re.search(r"\b(nan|NA|None)\b[^<]*</(span|td|a)>", page)


def test_an_intervention_is_shown_against_its_baseline(complete):
    (table,) = findings.intervention_differences(complete)
    ((models, puzzles, accuracy, *_),) = table.groups[0].rows
    assert (models.text, *models.details) == ("org/m [step2000, force wait 2]", "minus org/m [step2000]")
    means = complete.traces.groupby("model")["correct"].mean()
    assert accuracy.value == pytest.approx(means[models.text] - means["org/m [step2000]"])
    assert puzzles.value == 12


def test_a_pair_that_was_not_run_alike_is_marked(uneven):
    (group,) = findings.aha_differences(uneven)[0].groups
    assert group.rows[0][0].text == "b †"
    assert group.notes == ["† b minus a: budget 9 (baseline: 8)"]
    (fold,) = findings.claims(uneven)
    assert "†" in fold.title and "budget 9" in fold.table.groups[0].notes[0]
    unknown = replace(uneven, differences=uneven.differences.assign(not_comparable=None))
    (group,) = findings.aha_differences(unknown)[0].groups
    assert (group.rows[0][0].text, group.notes) == ("b", [])


def test_a_count_of_reflections_says_so(complete):
    row = findings.candidate_answers(complete)[0].table.groups[0].rows[0]
    assert row[2].details[-1] == "n=6"
    assert all(re.fullmatch(r"n=\d+ reflections", cell.details[-1]) for cell in row[-3:])


@pytest.mark.parametrize(
    ("prompt", "response", "shaded"),
    [
        ("请计算一加一", "首先我们计算。Wait let me think again. 答案是二。", "Wait let me think again"),
        ("Add one and one.", "So 答案是二 (2), as said.", "答案是二"),
    ],
)
def test_an_example_of_mixing_shades_the_foreign_text(analyze_rows, prompt, response, shaded):
    (excerpt,) = quotations.collapse_excerpts(analyze_rows([{"prompt": prompt, "response": response}]))
    assert excerpt.collapse == shaded


def test_the_viewer_gets_the_whole_phrase_that_makes_a_reflection(analyze_rows):
    text = "So. **Hold on**, no. Hold only that."
    study = analyze_rows([{"response": text}])
    study = replace(
        study,
        sentences=study.sentences.assign(reflection=[False, True, True]),
        manifest={"word_lists": {"reflection": ["Hold", "Hold on"]}},
    )
    (trace,) = json.loads(viewer(study, 10**6).data)["traces"]
    assert [text[start:end] for start, end in trace["openers"]] == ["Hold on", "Hold"]


def test_the_least_probable_sentence_links_to_its_place(complete):
    level, model, first, *_ = quotations.uncertain_sentences(complete)[0].table.groups[0].rows[0]
    own = complete.traces.index[
        (complete.traces["model"] == model.text) & (complete.traces["level"] == level.value)
    ]
    sentences = complete.sentences[complete.sentences["trace"].isin(own)]
    lowest = sentences.loc[sentences["prob"].idxmin()]
    assert first.link == f"#trace={lowest['trace']}&at={lowest['start']}"
    assert first.details == (f"{lowest['prob']:.3f}",)


def test_the_best_layer_is_shown_with_its_own_controls(complete):
    model, _, layer, silhouette, chance, *_ = findings.best_layers(complete)[0].groups[0].rows[0]
    rows = complete.latent[(complete.latent["model"] == model.text) & (complete.latent["task"] == "all")]
    best = rows.loc[rows["silhouette_pc2"].idxmax()]
    assert [layer.value, silhouette.value, chance.value] == list(
        best[["layer", "silhouette_pc2", "chance_high"]]
    )


def test_a_single_empty_response_gets_a_report(analyze_rows):
    page = render_files(analyze_rows([{"response": ""}]))["report.html"].decode()
    assert "1 model, 1 task, 1 response, 0 sentences" in page
