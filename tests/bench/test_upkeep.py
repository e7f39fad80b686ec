"""The upkeep benchmarks at a tiny size: what they count, never how fast."""

import json

from click.testing import CliRunner

from bench.__main__ import main
from bench.upkeep.outdated import score


def test_an_outdated_fact_and_a_look_alike_are_counted_apart(tmp_path):
    texts = {
        "old": "The API listens on port 8080",
        "staging": "Staging keeps logs for 7 days",
        "production": "Production keeps logs for 90 days",
        "new": "The API listens on port 9090",
    }
    facts = [
        {"key": key, "text": text, "created_at": f"2025-01-0{day}"}
        for day, (key, text) in enumerate(texts.items(), 1)
    ]
    facts[0]["replaced_by"] = "new"
    questions = [{"kind": "lookalike", "answers": ["staging"]}]
    (team := tmp_path / "team.json").write_text(
        json.dumps({"facts": facts, "questions": questions})
    )

    assert list(score(team).values()) == ["team", "1 of 1", "1 of 1", "0 of 1", "0"]


def test_each_call_is_timed(tmp_path):
    options = ["--entries", "30", "--embedder", "keyword", "--output", str(tmp_path)]

    done = CliRunner().invoke(main, ["upkeep", "speed", *options])

    assert done.exit_code == 0, done.output
    assert "tidy, of all repositories" in done.stdout
    assert len(list(tmp_path.glob("upkeep-*.json"))) == 1
