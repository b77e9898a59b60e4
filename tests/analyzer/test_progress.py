from types import SimpleNamespace

from analyzer import progress


def test_the_time_left_ignores_how_slowly_the_prompts_were_read(monkeypatch, capsys):
    clock = iter([0, 100, 140])
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with progress.token_progress("Generating", 4) as advance:
        advance(1, 0, None)
        advance(800, 1, 1200)
    assert capsys.readouterr().err.splitlines()[:2] == [
        "Generating 0/4, reading prompts",
        "Generating 1/4, 20 tokens/s, 0:01:00 left",
    ]
