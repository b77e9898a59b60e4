import pandas as pd
import pytest

from analyzer.errors import AhaError
from analyzer.model_names import resolve_pairs
from analyzer.stats.aggregates import aggregate_columns
from analyzer.stats.checkpoints import METRICS, checkpoint_table, in_training_order
from analyzer.stats.pairs import find_pairs
from analyzer.trace import Checkpoint, Run
from tests.analyzer.stats.simulation import models_table


def pairs_of(names, given=(), tasks="kk", sampling=None, **columns):
    traces = pd.DataFrame({"model": names, "task": tasks, "sampling": sampling, "budget": None})
    given = resolve_pairs(given, [Run(name, None) for name in names])
    return list(find_pairs(models_table(names, **columns), traces, given).itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("no_aha", "aha"),
    [
        ("Qwen/Qwen2.5-Math-1.5B-Instruct", "deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B"),
        ("qwen2.5-math-7b-instruct", "deepseek-ai__DeepSeek-R1-Distill-Qwen-7B"),
        ("meta-llama/Meta-Llama-3.1-8B-Instruct", "/models/DeepSeek-R1-Distill-Llama-8B/"),
        ("hub/models--Qwen--Qwen2.5-14B-Instruct/snapshots/0a1b", "deepseek-r1-distill-qwen-14b"),
    ],
)
def test_the_papers_pairs_are_found_in_any_spelling(no_aha, aha):
    assert pairs_of([aha, "gpt2", no_aha]) == [(no_aha, aha, "aha")]
    assert pairs_of([aha, no_aha], tasks=["kk", "math"]) == []


def test_runs_are_paired_with_those_of_the_same_settings():
    names = [
        f"{model} [temperature={t}]"
        for model in ("qwen2.5-14b-instruct", "deepseek-r1-distill-qwen-14b")
        for t in (0, 1)
    ]
    assert pairs_of(names) == [(names[0], names[2], "aha"), (names[1], names[3], "aha")]


def test_thinking_modes_and_interventions():
    settings = ["thinking off", "thinking on", "thinking on, forbid reflection", "thinking on, force wait 2"]
    off, on, forbid, force = names = [f"org/m [{text}]" for text in settings]
    found = pairs_of(
        names,
        pretrained="org/m",
        thinking=[False, True, True, True],
        forbid_reflection=[False, False, True, False],
        force_wait=[0, 0, 0, 2],
    )
    assert found == [(off, on, "aha"), (on, forbid, "intervention"), (on, force, "intervention")]


def test_an_intervention_needs_its_own_weights_and_mode_as_baseline():
    names = ["m [step1]", "m [step2, thinking off]", "m [step2, force wait 1]"]
    columns = {
        "revision": ["step1", "step2", "step2"],
        "thinking": [True, False, True],
        "force_wait": [0, 0, 1],
    }
    assert pairs_of(names, pretrained="m", **columns) == []


def test_the_baseline_is_the_run_that_sampled_alike_whatever_its_name():
    names = ["qwen2.5-14b-instruct", "qwen2.5-14b-instruct [top_k=20]", "deepseek-r1-distill-qwen-14b"]
    assert pairs_of(names, sampling=["top_p=1", "top_k=20", "top_k=20"]) == [(*names[1:], "aha")]


def test_an_adapter_is_not_the_model_under_it():
    base = "qwen2.5-14b-instruct"
    names = [base, "lora-a", "lora-b", "lora-a [force wait 1]", "deepseek-r1-distill-qwen-14b"]
    adapters = [None, "lora-a", "lora-b", "lora-a", None]
    found = pairs_of(names, pretrained=[base] * 4 + names[4:], peft=adapters, force_wait=[0, 0, 0, 1, 0])
    assert found == [("lora-a", names[3], "intervention"), (base, names[4], "aha")]


def test_a_revision_can_be_named_as_it_was_run():
    runs = [Run(f"org/m [{step}]", Checkpoint("org/m", step)) for step in ("step1", "step2")]
    assert resolve_pairs([("org/m@step2", "m@step1")], runs) == [("org/m [step2]", "org/m [step1]")]


def test_the_users_names_ignore_case_and_organisation():
    assert pairs_of(["org/A", "org/B [top_p=1]"], [("a", "B"), ("org/A", "b")]) == [
        ("org/A", "org/B [top_p=1]", "aha")
    ]
    assert pairs_of(["A", "a"], [("a", "A")]) == [("a", "A", "aha")]


@pytest.mark.parametrize(
    ("wanted", "message"), [("z", "no model is called 'z'.*'one/m'"), ("m", "'one/m', 'two/m'")]
)
def test_an_unknown_or_ambiguous_name_lists_the_choices(wanted, message):
    with pytest.raises(AhaError, match=message):
        pairs_of(["one/m", "two/m"], [("one/m", wanted)])


def steps_of(names, **columns):
    overall = pd.DataFrame({"model": names, "task": "kk", **dict.fromkeys(aggregate_columns(METRICS), 0.5)})
    rows = checkpoint_table(models_table(names, **columns), overall)
    return list(zip(rows["series"], rows["step"], strict=True))


@pytest.mark.parametrize(
    ("pattern", "series"),
    [
        ("org/m [step{0}]", "org/m"),
        ("org/m [step{0}, thinking on]", "org/m [thinking on]"),
        ("org/m [thinking on, step_{0}]", "org/m [thinking on]"),
        ("olmo [stage1-step{0}-tokens{0}B]", "olmo [stage1]"),
        ("runs/step5-sweep/checkpoint-{0}/", "runs/step5-sweep"),
        ("run/global_step_{0}/actor", "run/actor"),
        ("run/iter_{0:07}", "run"),
        ("checkpoint-{0}", "checkpoints"),
    ],
)
def test_checkpoints_are_ordered_by_the_number_of_their_step(pattern, series):
    found = steps_of([pattern.format(step) for step in (1000, 20, 300)])
    assert found == [(series, 20), (series, 300), (series, 1000)]


def test_tables_list_checkpoints_in_the_order_of_training():
    models = models_table(
        ["r/checkpoint-1000", "base", "r/checkpoint-200", "r/checkpoint-500"], force_wait=range(4)
    )
    ordered = in_training_order(models)
    assert ordered["model"].tolist() == ["r/checkpoint-200", "base", "r/checkpoint-500", "r/checkpoint-1000"]
    assert ordered["force_wait"].tolist() == [2, 1, 3, 0]


def test_thousands_of_steps():
    assert steps_of(["tiny-step-50K", "tiny-step-900"]) == [("tiny", 900), ("tiny", 50_000)]


@pytest.mark.parametrize(
    "names",
    [["a/checkpoint-1", "b/checkpoint-2"], ["step-3.5-flash", "step-4.5-flash"], ["jupiter-1", "jupiter-2"]],
)
def test_other_models_make_no_series(names):
    assert steps_of(names) == []
