"""Invented inputs for benchmarks/commands.py, which are written into the working directory."""

import hashlib
import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import counts_workload
import many_labels_workload
import pandas
import records_workload
import relations_workload
import replay_workload

SENTENCES = ("She smokes a pack a day.", "He denies alcohol.", "Lives with a friend.", "Works as a cook.", "No pain.")
TAGGER = """
import os
def extract(text):
    return "a" if "smokes" in text else "b"
def stumble(text):
    if text.endswith("Visit {last}.") and not os.path.exists(os.environ["BENCHREG_CACHE"]):
        os.mkdir(os.environ["BENCHREG_CACHE"])
        raise RuntimeError("the last case fails once")
    return extract(text)
"""
REGISTRY = """
[suites.ours]
extends = "labels"
data = "gold.csv"
extractor = "tagger:extract"
baseline = "baseline.json"

[suites.pinned]
extends = "labels"
licence = "CC0"
citation = "Invented"
labelled_by = "Chance"
splits.test = [{{ address = "{address}/gold.csv", sha256 = "{sha256}" }}]
"""


class _Handler(BaseHTTPRequestHandler):
    """Serves the working directory's gold.csv, and answers as a language model that always says "a"."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self) -> None:
        if self.path == "/gold.csv":
            self._answer(Path("gold.csv").read_bytes())
        else:
            self.send_error(404)

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"message": {"role": "assistant", "content": '{"label": "a"}'}, "finish_reason": "stop"}
        self._answer(json.dumps({"choices": [choice]}).encode())

    def _answer(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def serve() -> str:
    """Start a server on this machine, which ends with this process, and return its address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def write_inputs(cases: int, address: str) -> None:
    """Write every input. Most have this many `cases`, and the dearer kinds a share of them."""
    chance = random.Random(1)
    texts = [f"{' '.join(chance.sample(SENTENCES, 3))} Visit {number}." for number in range(cases)]
    _write_tables(texts, chance)
    _write_notes(texts, chance)
    spans = many_labels_workload.write_study("spans", cases, labels=12, sites=5)
    for path, name in zip(spans, ("spans.jsonl", "spans-a.jsonl", "spans-b.jsonl"), strict=True):
        path.rename(name)
    for path, name in zip(records_workload.write_tables(cases), ("forms.csv", "answers.csv"), strict=True):
        path.rename(name)
    counts_workload.write_series(max(1, cases // 200)).rename("series.csv")
    replay_workload.write_tables(Path("feed"), cases * 5)
    Path("tagger.py").write_text(TAGGER.format(last=cases - 1))
    sha256 = hashlib.sha256(Path("gold.csv").read_bytes()).hexdigest()
    Path("registry.toml").write_text(REGISTRY.format(address=address, sha256=sha256))


def _write_tables(texts: list[str], chance: random.Random) -> None:
    gold = pandas.DataFrame({"id": range(len(texts)), "text": texts})
    gold["label"] = chance.choices("abcdef", k=len(gold))
    gold.to_csv("gold.csv", index=False)
    gold.to_excel("gold.xlsx", index=False)
    gold.to_parquet("gold.parquet")
    gold.head(len(gold) // 10).to_csv("tenth.csv", index=False)
    system = gold[["id"]].copy()
    system["label"] = [label if chance.random() < 0.8 else chance.choice("abcdef") for label in gold["label"]]
    system.to_csv("system.csv", index=False)
    gold.assign(label=system["label"]).to_csv("second.csv", index=False)
    system["confidence"] = [round(chance.uniform(0.5, 1), 6) for _ in texts]
    system.to_csv("scores.csv", index=False)
    attributes = gold[["id"]].assign(patient_id=gold["id"] // 3)
    attributes["site"] = [f"site {patient % 8}" for patient in attributes["patient_id"]]
    attributes.to_csv("attributes.csv", index=False)


def _write_notes(texts: list[str], chance: random.Random) -> None:
    windows, named, linked, links = [], [], [], []
    Path("brat").mkdir()
    for number, text in enumerate(texts):
        finding = {"category": "tobacco", "status": "current", "start": 0, "end": 10}
        windows.append({"id": number, "text": f"She smokes. {text}", "gold": [finding]})
        name = {"label": "NAME", "start": 4, "end": 11}
        named.append({"id": number, "text": f"Dr. Ann Lee saw her on 3/4/2021. {text}", "spans": [name]})
        if number % 10 == 0:
            sides = relations_workload.note_records(number, 10, chance)
            linked.append(sides["gold"])
            links.append(sides["offsets"])
            Path(f"brat/{number}.txt").write_text(f"She smokes. {text}")
            lines = ["T1\tTobacco 4 10\tsmokes", "T2\tStatusTime 4 10\tsmokes", "E1\tTobacco:T1 Status:T2"]
            Path(f"brat/{number}.ann").write_text("\n".join([*lines, "A1\tStatusTimeVal T2 current\n"]))
    for stem, records in {"windows": windows, "named": named, "linked": linked, "links": links}.items():
        Path(f"{stem}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
