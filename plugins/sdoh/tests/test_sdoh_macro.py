"""Macro F1, which is shown and never stored."""

import json


def test_many_right_denials_do_not_hide_a_wrong_status_from_macro_f1(cli, tmp_path):
    def note(number, text, category, status):
        gold = [{"category": category, "status": status, "start": 3, "end": len(text) - 1}]
        return json.dumps({"id": str(number), "text": text, "gold": gold}) + "\n"

    notes = [*[("No drugs.", "drug", "none")] * 8, ("He smokes.", "tobacco", "current"), ("On heroin.", "drug", "past")]
    (tmp_path / "notes.jsonl").write_text("".join(note(number, *fields) for number, fields in enumerate(notes)))
    command = ["run", "sdoh-extraction", "--data", "notes.jsonl", "--set", "categories=tobacco,alcohol,drug"]
    lines = cli(*command).stdout.splitlines()
    _, names, _, figures = lines[lines.index("Macro F1") :][:4]
    # Drug use that is past is missed, and is given as current: two statuses at 0, beside two at 1.
    shown = dict(zip(names.split(), figures.split(), strict=True))
    assert shown == {"overall": "0.500", "tobacco": "1.000", "alcohol": "n/a", "drug": "0.333"}
    report = cli(*command, "--json").stdout
    assert json.loads(report)["metrics"]["overall"]["status_f1"] == 0.9 and "macro" not in report
