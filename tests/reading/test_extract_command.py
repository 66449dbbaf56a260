"""`indexer extract` as a process. The sample texts are model-written."""

import json

from tests.processes import run_cli

TEXT = "A heat pump is quiet. In most homes, heat pumps need less power than a gas boiler."


def test_one_line_a_document_in_order_past_a_bad_record():
    rows = [{"id": "a", "text": TEXT, "keyphrases": ["secret answer"]}, {"id": 7, "text": ""}]
    lines = [json.dumps(rows[0]), "{oops", json.dumps(rows[1]), json.dumps({"text": "Oak \ud83d"})]
    result = run_cli("extract", "-", "--json", "--top", 3, input="\n".join(lines), check=False)
    first, empty, unnamed = map(json.loads, result.stdout.splitlines())
    assert [first["id"], unnamed["id"]] == ["a", "stdin:4"]
    assert len(first["keyphrases"]) == 3
    assert set(first["keyphrases"][0]) == {"phrase", "key", "score"}
    assert "heat pump" in [each["key"] for each in first["keyphrases"]]
    assert "secret" not in result.stdout
    assert empty == {"id": "7", "language": "en", "keyphrases": []}
    assert result.returncode == 1
    assert "stdin:2: Invalid JSON" in result.stderr


def test_a_terminal_gets_no_control_characters():
    result = run_cli("extract", "-", input=json.dumps({"id": "\x1b[2Ja", "text": TEXT}))
    assert result.stdout.startswith("\\x1b[2Ja\n  1.00  ")
    assert "heat pump" in result.stdout.lower()
