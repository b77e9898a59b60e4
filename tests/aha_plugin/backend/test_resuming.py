import errno
import json
import os
import signal
import subprocess
import sys
import time

import pytest
import torch

from aha_plugin.backend import continuous
from aha_plugin.backend.model import AhaLM
from analyzer.errors import AhaError
from analyzer.store import Store
from tests.harness import evaluate, requests
from tests.tiny import tiny_model, tiny_tokenizer

PROMPTS = [f"Case {n}: a knight" for n in range(6)]
SETTINGS = {"max_gen_toks": 20, "temperature": 0.6}


def generate(model, prompts=PROMPTS, settings=SETTINGS, **options):
    lm = AhaLM(model, tokenizer=tiny_tokenizer(), **{"seed": 0} | options)
    return lm.generate_until(requests(prompts, **settings))


@pytest.fixture
def started(monkeypatch):
    """The number of responses in each call that had anything to generate."""
    counts, original = [], continuous.generate

    def counting(model, responses, *rest):
        counts.append(len(responses))
        original(model, responses, *rest)

    monkeypatch.setattr(continuous, "generate", counting)
    return counts


def test_saved_responses_are_reused_only_for_the_same_model_prompt_and_settings(started):
    model = tiny_model()
    assert generate(model) == generate(model, batch_size=2)
    assert started == [6]
    generate(model, [*PROMPTS, "another"])
    assert started == [6, 1]
    for change in ({"max_gen_toks": 21}, {"temperature": 0.7}, {"top_p": 0.5}, {"until": ["a"]}):
        generate(model, settings=SETTINGS | change)
    for option in ({"seed": 1}, {"forbid_reflection": True}, {"force_wait": 1}):
        generate(model, **option)
    with torch.no_grad():
        model.model.layers[1].mlp.up_proj.weight[3, 5] += 1e-4  # one more step of training
    generate(model)
    generate(model.to(torch.bfloat16))
    assert started == [6, 1] + [6] * 9


def test_a_damaged_entry_is_made_again(started):
    expected = generate(tiny_model())
    entry = next(Store().folder.iterdir())
    entry.write_bytes(entry.read_bytes()[:-9])
    assert generate(tiny_model()) == expected
    assert started == [6, 1]


def test_a_full_disk_gives_a_clear_error_and_keeps_what_was_saved(monkeypatch, started):
    synced = []

    def filling(descriptor):
        if len(synced) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        synced.append(descriptor)

    model = tiny_model()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        with pytest.raises(AhaError, match=r"No space left.*AHA_EVAL_CACHE"):
            generate(model)
    assert [path.suffix for path in Store().folder.iterdir()] == [".aha"] * 2
    generate(model)
    assert started == [6, 4]


def test_running_out_of_memory_halves_the_batch_and_changes_no_response(monkeypatch, tmp_path, started):
    expected = generate(tiny_model())
    monkeypatch.setenv("AHA_EVAL_CACHE", str(tmp_path / "other"))
    forward = continuous.forward

    def limited(model, cache, steps, chunks, **options):
        if cache.slots > 2 and steps and steps[0].start > 15:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(model, cache, steps, chunks, **options)

    monkeypatch.setattr(continuous, "forward", limited)
    assert generate(tiny_model()) == expected
    assert len(started) == 4  # the first run, then batches of 6, 3 and 1


def test_a_run_killed_halfway_gives_every_response_once(tiny_folder, tmp_path, monkeypatch, started):
    model_args = {"pretrained": tiny_folder, "dtype": "float32"}
    options = {"limit": 40, "batch_size": 4, "gen_kwargs": {"max_gen_toks": 60}}
    script = f"from tests.harness import evaluate; evaluate('aha', {model_args!r}, **{options!r})"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as process:
        while len(list(Store().folder.glob("*.aha"))) < 16 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    saved = len(list(Store().folder.glob("*.aha")))

    evaluate("aha", model_args, logs=tmp_path / "logs", **options)
    assert 16 <= saved < 40
    assert started == [40 - saved]
    (samples,) = (tmp_path / "logs").glob("*/samples_*")
    rows = [json.loads(line) for line in samples.read_bytes().splitlines()]
    monkeypatch.setenv("AHA_EVAL_CACHE", str(tmp_path / "other"))
    unbroken = evaluate("aha", model_args, **options)["samples"]["aha_kk_n3"]
    assert [row["resps"] for row in rows] == [row["resps"] for row in unbroken]


def test_a_steered_model_is_another_model(started):
    model = tiny_model()
    plain = generate(model)
    with model.model.layers[0].mlp.register_forward_hook(lambda *call: call[-1] + 1):
        assert generate(model) != plain
    assert generate(model) == plain
    assert started == [6, 6]
