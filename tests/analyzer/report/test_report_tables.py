import csv
import io
import re
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from analyzer.errors import AhaError
from analyzer.report import escaping
from analyzer.report.cells import estimate_cell
from analyzer.report.leaderboard import accuracy_by_level, leaderboard
from analyzer.report.metrics import METRICS
from analyzer.report.tables import csv_bytes, latex_table, markdown_table
from analyzer.report.terminal import print_summary, print_trace
from tests.analyzer.report.studies import MARKED_UP_NAME


def read_csv(data):
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


def printed(show, *arguments, width=80):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    show(*arguments, console)
    return console.file.getvalue()


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_formulas_stay_text_in_csv_and_numbers_are_untouched(dtype):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1"]
    harmless = ["-5", "-1.5e-3", "a=b", "two\rlines", "Wait"]
    frame = pd.DataFrame({"=text": pd.Series([*formulas, *harmless, None], dtype=dtype), "number": -0.25})
    header, *rows = read_csv(csv_bytes(frame))
    assert header == ["'=text", "number"]
    assert [text for text, _ in rows] == [*(f"'{formula}" for formula in formulas), *harmless, ""]
    assert {number for _, number in rows} == {"-0.25"}
    assert frame["=text"][0] == "=1+1"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(max_codepoint=0x2100) | st.sampled_from("\\{}$%|<[*_`\n\x1b")))
def test_escaped_text_has_no_active_character(text):
    assert not re.search(r"[\x00-\x1f\x7f-\x9f\u202e]", escaping.one_line(text))
    assert not re.search(r"[\\`*_\[\]<>|$&\n]", re.sub(r"\\.", "", escaping.markdown(text)))
    inert = r"\\(text[a-z]+|dag)\{\}|\\[#$%&_{}]|\{[\[\]*]\}|\$-\$|\\texttt\{\\char34\}|[-,]\{\}"
    assert not re.search(r"[\\#$%&_{}^~\n]", re.sub(inert, "", escaping.latex(text)))


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("accuracy", 0.12345, "12.3"),
        ("rasm", -1.5, "−1.50"),
        ("rasm", -0.001, "0.00"),
        ("n_chars", 1234.4, "1,234"),
    ],
)
def test_number_formats(name, value, text):
    assert METRICS[name].format(value) == text


def test_an_interval_has_one_comma():
    cell = estimate_cell(METRICS["n_tokens"], 1100, 380, 1309)
    assert (cell.text, *cell.details) == ("1,100", "[380, 1309]")


def test_latex_sets_dashes_and_quotes_as_they_were_written():
    assert escaping.latex("a---b,,") == "a-{}-{}-b,{},"
    assert not re.search("[`'\"]|--", escaping.latex("?`a'' \"b\" –-"))


def test_the_table_by_level_explains_its_daggers_and_keeps_responses_without_a_level(uneven):
    (table,) = accuracy_by_level(uneven)
    assert [column.title for column in table.columns[1:]] == ["Level 1", "Level 2", "Level 3", "No level"]
    assert table.groups[0].rows[1][-1].text == "0.0"
    assert "† a: 4 puzzles" in markdown_table(table, "")
    assert r"\dag{} a: 4 puzzles" in latex_table(table, "")


def test_the_terminal_marks_a_forced_wait(forced):
    assert "first. ⟦Forced⟧Wait, that" in printed(print_trace, forced, 0)


def test_the_leaderboard_agrees_in_every_format(written, written_files):
    # Wilson's interval for 3 of 4 is 0.3006 to 0.9544.
    markdown, latex = (written_files[f"leaderboard.{kind}"].decode() for kind in ("md", "tex"))
    assert re.search(r"\| thinker.* \| 4 \| 75\.0 \[30\.1, 95\.4\] \|", markdown)
    assert re.search(r"thinker.* & 4 & 75\.0 &.*\n.*\{\[\}30\.1, 95\.4\{\]\}", latex)
    assert re.search(r"thinker.* 4 +75\.0 .*\n +\[30\.1, 95\.4\]", printed(print_summary, written))
    frame = pd.read_csv(io.BytesIO(written_files["leaderboard.csv"]))
    assert list(frame["model"]) == ["thinker", "plain", f"'{MARKED_UP_NAME}"]
    columns = ["accuracy", "accuracy_low", "accuracy_level_3", "accuracy_level_4"]
    assert list(frame.loc[0, columns]) == pytest.approx([0.75, 0.3006, 0.5, 1.0], abs=1e-4)
    assert frame["rasm"].isna().all()


def test_unknown_values_are_empty_and_other_puzzles_are_marked(written):
    table = leaderboard(written)
    titles = [column.title for column in table.columns]
    (group,) = table.groups
    assert "RASM" not in titles
    assert group.rows[2][titles.index("Accuracy (%)")].text == ""
    assert group.rows[1][0].text == "plain †"
    assert any(note.startswith("† plain: 3 puzzles") for note in group.notes)


def test_a_count_is_shown_where_it_is_not_stated(written, complete):
    (uneven,), (even,) = accuracy_by_level(written), accuracy_by_level(complete)
    assert [cell.details[-1] for cell in uneven.groups[0].rows[1][1:]] == ["n=2", "n=1"]
    assert list(even.groups[0].notes) == ["n=6 in each cell."]


def test_lengths_are_in_tokens_only_if_every_response_has_them(complete):
    some = complete.traces.assign(n_tokens=complete.traces["n_tokens"].where(complete.traces.index > 0))
    for study, unit in [(complete, "Tokens"), (replace(complete, traces=some), "Characters")]:
        assert {column.title for column in leaderboard(study).columns} & {"Tokens", "Characters"} == {unit}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(written_files, tmp_path):
    (tmp_path / "leaderboard.tex").write_bytes(
        written_files["leaderboard.tex"] + escaping.latex("`'--,,").encode()
    )
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    paper += r"\begin{document}\input{leaderboard}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert run.returncode == 0, run.stdout.decode(errors="replace")
    assert b"Overfull" not in run.stdout


@pytest.mark.parametrize("width", [60, 80, 200])
def test_the_terminal_keeps_every_interval_whole(complete, width):
    text = printed(print_summary, complete, width=width)
    assert max(map(cell_len, text.splitlines())) <= width
    intervals = [cell.details[0] for row in leaderboard(complete).groups[0].rows for cell in row[2:]]
    assert len(intervals) == 3 * 8
    assert all(interval in text for interval in intervals)


def test_the_terminal_shows_markup_and_control_characters_as_text(written):
    summary, trace = printed(print_summary, written, width=200), printed(print_trace, written, 7, width=200)
    assert not re.search("[\x1b\x07]", summary + trace)
    assert r"Mind <b>this</b>\x1b[2J" in summary
    assert "Skipped a[red].jsonl: no text" in summary
    assert r"[red]中🙂\x1b[2J" in summary
    assert r"[bold]x[/] \x1b]0;title\x07" in trace


def test_a_trace_in_the_terminal_is_whole_and_marked(written):
    assert "</think>\n\n⟦End of thinking⟧The answer is 4." in printed(print_trace, written, 0)
    looping = printed(print_trace, written, 1)
    assert "⟦Language repetition sets in⟧" in looping
    assert re.sub("⟦.*?⟧", "", looping).count("I must check the sum once more.") == 200


@pytest.mark.parametrize("number", [-1, 8])
def test_a_trace_that_does_not_exist_is_an_error(written, number):
    with pytest.raises(AhaError, match="has traces 0 to 7"):
        printed(print_trace, written, number)
