import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzer.errors import AhaError
from analyzer.logs.log_file import Source
from analyzer.logs.naming import name_runs, run_key
from analyzer.recording import Record, Recording
from tests.analyzer.logs.written_logs import LATER, STAMP, column, read, sample, write_rows, write_run

SECRET = "s3cr3t"


def names_of(folder, *runs):
    """One response a run, on consecutive days; gives each one's model."""
    for day, run in enumerate(runs, start=1):
        recording = Recording([Record()], run["recorded"]) if "recorded" in run else None
        doc = {"numbers": [2, 3, 4], "target": 10}
        rows = [sample(0, [str(day)], doc=doc, generation=run.get("generation"), recording=recording)]
        model_args = "pretrained=m," + run.get("args", "")
        stamp = f"2025-01-0{day}T00-00-00.5"
        write_run(folder, rows, task=run.get("task", "gsm8k"), stamp=stamp, model_args=model_args)
    return column(sorted(read(folder)[1], key=lambda trace: trace.response), "model")


WARM = {"temperature": 0.6, "top_p": 0.95}
N3, N4 = {"task": "aha_countdown_n3"}, {"task": "aha_countdown_n4"}


@pytest.mark.parametrize(
    ("runs", "names"),
    [
        ([{}, {}], ["m [2025-01-01T00-00-00]", "m [2025-01-02T00-00-00]"]),
        ([{}, {"generation": WARM}], ["m [temperature=0.0]", "m [temperature=0.6]"]),
        ([{"args": "revision=step1000"}, {"args": "revision=main"}], ["m [step1000]", "m"]),
        ([{"args": "dtype=float16"}, {"args": "dtype=float32"}], ["m [dtype=float16]", "m [dtype=float32]"]),
        ([{"args": "forbid_reflection=True"}], ["m [forbid reflection]"]),
        ([{"args": "forbid_reflection=False,force_wait=0"}], ["m"]),
        (
            [
                {"recorded": {"thinking": False}},
                {"recorded": {"thinking": True}},
                {"recorded": {"thinking": True, "force_wait": 2}},
            ],
            ["m [thinking off]", "m [thinking on]", "m [thinking on, force wait 2]"],
        ),
        ([N3, N4, {"args": "batch_size=8", "generation": WARM}], ["m", "m", "m"]),
        ([N3, N3, N4], ["m [2025-01-01T00-00-00]", "m [2025-01-02T00-00-00]", "m [2025-01-02T00-00-00]"]),
        ([N3, N4 | {"generation": WARM}], ["m [temperature=0.0]", "m [temperature=0.6]"]),
        (
            [N3 | {"recorded": {"puzzle_seed": 0}}, N4 | {"recorded": {"puzzle_seed": 1}}],
            ["m [puzzle_seed=0]", "m [puzzle_seed=1]"],
        ),
        (
            [
                N3 | {"recorded": {"max_tokens": 8192}, "generation": {"max_gen_toks": 900}},
                N4 | {"recorded": {"max_tokens": 8192}, "generation": {"max_gen_toks": 850}},
            ],
            ["m", "m"],
        ),
        (
            [task | {"recorded": {"thinking": mode}} for task in (N3, N4) for mode in (True, False)],
            ["m [thinking on]", "m [thinking off]"] * 2,
        ),
    ],
)
def test_names_show_what_differs(tmp_path, runs, names):
    assert names_of(tmp_path, *runs) == names


def test_model_arguments_mean_the_same_as_text_and_as_a_mapping(tmp_path):
    write_run(tmp_path, model_args="pretrained=m,max_length=4096,load_in_4bit=True")
    mapping = {"pretrained": "m", "max_length": 4096, "load_in_4bit": True}
    write_run(tmp_path, task="math", stamp=LATER, model_args=mapping)
    assert list(read(tmp_path)[0].runs) == ["m"]


def test_levels_of_two_task_versions_are_not_one_model(tmp_path):
    rows = [sample(doc={"numbers": [2, 3, 4], "target": 10})]
    write_run(tmp_path, rows, **N3, metadata={"version": 1.0})
    write_run(tmp_path, rows, **N4, stamp=LATER, metadata={"version": 2.0})
    assert list(read(tmp_path)[0].runs) == ["org/m", "org/m [task_version=2]"]


def test_words_that_the_scores_left_out_are_kept_but_name_no_run(tmp_path):
    names = names_of(tmp_path, *({"recorded": {"words_left_out": [word]}} for word in ("Aha", "Umm")))
    assert names == ["m [2025-01-01T00-00-00]", "m [2025-01-02T00-00-00]"]
    assert read(tmp_path)[0].runs[names[0]].settings["words_left_out"] == ("Aha",)


def test_plain_files_of_one_name_stay_apart(tmp_path):
    for folder in "ab":
        write_rows(tmp_path / folder / "out.jsonl", [{"response": folder}])
    assert column(read(tmp_path)[1], "model") == ["out [a]", "out [b]"]


def test_plain_rows_do_not_join_a_harness_run(tmp_path):
    plain = write_rows(tmp_path / "a.jsonl", [{"model": "org/m", "response": "a"}])
    assert column(read(plain, write_run(tmp_path))[1], "model") == ["org/m", "org/m [backend=hf]"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["m", "m [thinking on]"]),
            st.sampled_from("ab"),
            st.fixed_dictionaries({}, optional={"thinking": st.booleans(), "force_wait": st.integers(1, 2)}),
            st.sampled_from([0.0, 0.6]),
        ),
        max_size=6,
    )
)
def test_runs_share_a_name_only_with_equal_settings_on_other_tasks(runs):
    sources = [
        Source(model, None, (str(index),), frozenset(task), mode, {"aha": {"temperature": temperature}})
        for index, (model, task, mode, temperature) in enumerate(runs)
    ]
    named = name_runs(sources)
    for index, one in enumerate(sources):
        for other in sources[:index]:
            if named[run_key(one)].name == named[run_key(other)].name:
                assert (one.model, one.settings, one.task_settings) == (
                    other.model,
                    other.settings,
                    other.task_settings,
                )
                assert one.tasks != other.tasks


@pytest.mark.parametrize(
    "model_args",
    [
        f"pretrained=org/m,token={SECRET}",
        f"model=m api_key={SECRET}",
        f'model=m,header={{"Authorization": "Bearer {SECRET}"}},base_url=https://me:{SECRET}@host/v1',
        f"base_url=https://host/v1?model=m&sig={SECRET}",
        {"model": "m", "auth_token": SECRET, "unheard_of": SECRET, "revision": {"token": SECRET}},
        {"model": f"https://me:{SECRET}@host/m", "tokenizer": f"https://host/t?sig={SECRET}#{SECRET}"},
        {"pretrained": f"s3://id:{SECRET}?{SECRET}@bucket/m", "peft": f"https://host/a?k=a@{SECRET}"},
    ],
)
def test_no_secret_leaves_a_results_file(tmp_path, model_args):
    generation = {"extra_headers": {"key": SECRET}, "api_key": SECRET, "top_p": SECRET, "temperature": 1}
    write_run(tmp_path, [sample(generation=generation)], model_args=model_args, metadata={"token": SECRET})
    results = tmp_path / f"results_{STAMP}.json"
    stored = json.loads(results.read_text()) | {"model_name": f"m&sig={SECRET}", "system_instruction": SECRET}
    stored["config"]["gen_kwargs"] = generation
    results.write_text(json.dumps(stored))
    # A second run that differs in the secret alone, so that a name has to tell them apart.
    write_run(tmp_path, stamp=LATER, model_args=None, rows=[sample(generation=generation)])
    (tmp_path / f"results_{LATER}.json").write_text(json.dumps(stored).replace(SECRET, SECRET + "2"))
    logs, traces = read(tmp_path)
    assert len(logs.runs) == 2
    assert SECRET not in repr([logs.runs, logs.inputs, logs.skipped, logs.notices, traces])


def test_a_damaged_results_file_is_named_and_not_quoted(tmp_path):
    write_run(tmp_path)
    (tmp_path / f"results_{STAMP}.json").write_text(f'{{\n"token": "{SECRET}')
    with pytest.raises(AhaError, match=r"results_.*line 2") as raised:
        read(tmp_path)
    assert SECRET not in str(raised.value)
