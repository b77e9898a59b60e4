import os

from analyzer.store import Store


def test_trimming_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setenv("AHA_EVAL_CACHE_GB", str(2500e-9))
    store = Store()
    for age, key in enumerate("abcd"):
        store.put(key, key.encode() * 1000)
        os.utime(store.folder / f"{key}.aha", (age, age))
    (store.folder / "not ours.txt").write_bytes(b"x" * 9000)
    assert store.get("a") == b"a" * 1000
    store.trim()
    assert sorted(path.name for path in store.folder.iterdir()) == ["a.aha", "d.aha", "not ours.txt"]
