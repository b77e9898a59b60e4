import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

import analyzer
from analyzer.errors import AhaError
from analyzer.model import worker
from analyzer.model.loading import repaired
from analyzer.model.options import LoadOptions
from analyzer.model.stage import ModelStage
from analyzer.model.tokenization import encode_prompt, encode_response, round_trips
from analyzer.text.word_lists import PAPER_LISTS
from analyzer.trace import Checkpoint, Run
from lm_eval_tasks import countdown
from tests.harness import evaluate, ordinary_task
from tests.tiny import save_tiny, tiny_tokenizer

SCORES = ["prob", "logprob", "entropy", "p_aha", "p_reasoning", "rasm"]


def write_rows(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def logs(tiny_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AHA_EVAL_CACHE", str(folder / "cache"))
        model_args = {"pretrained": tiny_folder, "dtype": "float32"}
        tasks = ["aha_countdown_n3", "aha_countdown_n5"]
        evaluate("aha", model_args, tasks, logs=folder / "logs", limit=4, gen_kwargs={"max_gen_toks": 150})
    return folder / "logs"


def test_recorded_and_replayed_scores_agree(logs, tmp_path):
    # One more word that is no token changes the lists' fingerprint, and nothing else.
    lists = tmp_path / "words.json"
    recorded = analyzer.analyze(logs)
    lists.write_text(json.dumps({"aha": [*recorded.manifest["word_lists"]["aha"], "Zzyzx"]}))
    replayed = analyzer.analyze(logs, word_lists=lists, load_models=True, dtype="float32", latent_count=0)
    assert set(recorded.traces["score_source"]) == {"recorded"}
    assert set(replayed.traces["score_source"]) == {"replayed"}
    assert recorded.sentences["rasm"].count() > 8
    pd.testing.assert_frame_equal(recorded.sentences[SCORES], replayed.sentences[SCORES], atol=1e-3, rtol=0)

    without_model = analyzer.analyze(logs, word_lists=lists)
    assert without_model.sentences["rasm"].isna().all()
    assert without_model.sentences["prob"].equals(recorded.sentences["prob"])
    assert "other word lists" in without_model.manifest["notices"][-1]


def test_hidden_states_read_the_train_split_in_the_runs_template(logs, monkeypatch):
    seen, original = [], worker.last_states
    monkeypatch.setattr(
        worker, "last_states", lambda m, prompts: original(m, seen.extend(prompts) or prompts)
    )
    study = analyzer.analyze(logs, load_models=True, latent_count=3)
    docs = [doc for n in (3, 5) for doc in countdown.generate(n, 3, "train")]
    assert tiny_tokenizer().batch_decode(seen) == [
        f"<s><|user|>{d['question']}</s><|assistant|>" for d in docs
    ]
    assert set(study.latent["task"]) == {"all", "countdown"}


def test_a_second_analysis_loads_no_model_until_the_weights_change(tmp_path):
    folder = save_tiny(tmp_path / "model")
    rows = [
        {"model": folder, "level": n % 2, "prompt": f"Case {n}", "response": "So. Wait."} for n in range(6)
    ]
    path = write_rows(tmp_path / "rows.jsonl", *rows)
    first = analyzer.analyze(path, load_models=True)
    script = (
        f"import analyzer, sys; study = analyzer.analyze({str(path)!r}, load_models=True);"
        "print(study.traces['rasm'].sum(), len(study.latent), 'torch' in sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.split() == [str(first.traces["rasm"].sum()), str(len(first.latent)), "False"]
    save_tiny(folder, seed=1)
    assert analyzer.analyze(path, load_models=True).traces["rasm"].sum() != first.traces["rasm"].sum()


def test_what_cannot_be_scored_is_reported_and_left_empty(tiny_folder, tmp_path):
    chat = [{"role": "user", "content": "Why?"}]
    path = write_rows(
        tmp_path / "rows.jsonl",
        {"model": "m", "id": 0, "prompt": "<|user|>Why?</s><|assistant|>", "response": "So it is."},
        {"model": "m", "id": 1, "messages": chat, "response": "So it is."},
        {"model": "m", "id": 2, "prompt": "Why?", "response": "你好。" * 400},
        {"model": "m", "id": 3, "response": "No prompt."},
        {"model": "m", "id": 4, "prompt": "Why?", "response": ""},
    )
    study = analyzer.analyze(path, load_models=True, model_paths={"m": tiny_folder})
    prob = study.traces["prob"]
    assert prob[0] == pytest.approx(prob[1], rel=1e-4)
    assert prob[2:].isna().all()
    notices = " ".join(study.manifest["notices"])
    assert "1 response(s) were not scored, as they are longer than the model's window of 1,024" in notices
    assert "does not hold their prompt" in notices


def test_a_log_never_switches_on_remote_code(tiny_folder, logs, tmp_path):
    folder = shutil.copytree(tiny_folder, tmp_path / "remote")
    config = json.loads((folder / "config.json").read_text())
    auto_map = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "own", "auto_map": auto_map}))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (results,) = shutil.copytree(logs, tmp_path / "logs").glob("*/results_*")
    stored = json.loads(results.read_text())
    stored["config"]["model_args"] |= {"pretrained": str(folder), "trust_remote_code": True}
    results.write_text(json.dumps(stored))
    with pytest.raises(AhaError, match="Cannot load the model"):
        analyzer.analyze(tmp_path / "logs", load_models=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("prompt", ["<s>Wait", "Wait"])
def test_a_prompt_gets_exactly_one_bos(prompt):
    tokenizer = tiny_tokenizer()
    assert tokenizer.decode(encode_prompt(tokenizer, prompt)) == "<s>Wait"


def test_a_tokenizer_that_was_loaded_wrongly_is_read_again_from_its_file(tiny_folder):
    broken = tiny_tokenizer()
    broken.backend_tokenizer.decoder = decoders.Metaspace()
    broken.name_or_path = tiny_folder
    assert not round_trips(broken)
    assert round_trips(repaired(broken))


def test_sentencepiece_adds_no_space_to_a_response_that_starts_a_line():
    pieces = ["<unk>", "▁", "\n", "So", "▁So", "▁a"]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend)
    assert encode_response(tokenizer, "So a", after="<|assistant|>\n") == ([3, 5], [0, 2])
    assert encode_response(tokenizer, "So a", after="[/INST]") == ([4, 5], [0, 2])


def test_one_folder_cannot_stand_for_several_revisions(tiny_folder):
    runs = [Run(f"m [{step}]", Checkpoint("m", revision=step)) for step in ("step1", "step2")]
    with pytest.raises(AhaError, match="each run"):
        ModelStage(runs, LoadOptions(), PAPER_LISTS, {"m": tiny_folder})


def test_replay_tells_whether_another_benchmarks_response_was_cut_off(tiny_folder, tmp_path):
    evaluate("hf", {"pretrained": tiny_folder}, ordinary_task(tmp_path), logs=tmp_path / "logs")
    (samples,) = (tmp_path / "logs").glob("*/samples_*")
    first, second = map(json.loads, samples.read_bytes().splitlines())
    write_rows(samples, first | {"resps": [[" knight" * 12]]}, second | {"resps": [[" knight"]]})
    assert analyzer.analyze(samples).traces["cut_off"].isna().all()
    assert analyzer.analyze(samples, load_models=True).traces["cut_off"].tolist() == [True, False]
