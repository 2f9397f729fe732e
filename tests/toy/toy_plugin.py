"""The smallest plugin that uses all of the host: is a line's number of words even? Its data is `gold,text` lines."""

import json

from benchreg import (
    Card,
    ContractBreach,
    Details,
    Extractor,
    Metric,
    Option,
    Suite,
    Table,
    Tally,
    Task,
    digest,
    hookimpl,
)


class Parity(Task):
    name = "parity"
    max_cases = 500
    metrics = (Metric("overall.accuracy", "Accuracy", terms=lambda counts: (counts["right"], counts["cases"])),)
    options = (Option("weight", "What a right answer counts.", "integer", 1, minimum=1),)

    def case_digest(self, case):
        return digest(case)

    def given(self, case):
        return case[1]

    def check(self, case, output, options):
        if output not in ("even", "odd"):
            raise ContractBreach("the answer is not even or odd", "answer even or odd")
        return output

    def summarise(self, total, options):
        return {"overall": {"right": total.counts["right"], "accuracy": total.counts["right"] / total.counts["cases"]}}

    def read_predictions(self, path, cases, source, options):
        answers = json.loads(path.read_text())
        return [(case, answers[case[1]]) for case in cases if case[1] in answers]

    def write_predictions(self, path, pairs):
        return json.dumps({case[1]: prediction for case, prediction in pairs}).encode()

    def explain(self, pairs, options):
        return Details([Table("Wrong", ["Text"], [[case[1]] for case, answer in pairs if answer != case[0]])])


def count_words(text):
    return ("even", "odd")[len(text.split()) % 2]


@hookimpl
def describe_suites():
    return Suite("toy", Parity(), extractor="counter", card=Card(reference="Made up.", claim_limit="It is a toy."))


@hookimpl
def provide_cases(source):
    if source.cases is not None:
        yield from source.cases
        return
    lines = source.path.read_text().splitlines() if source.path else ["even,a b", "odd,a", "odd,b c"]
    for number, line in enumerate(lines, 1):
        gold, _, text = line.partition(",")
        if gold not in ("even", "odd"):
            source.fault("toy_gold_invalid", "the gold is not even or odd", "fix it", file=source.path, line=number)
            continue
        if text != text.strip():
            source.warn("a text is padded", file=source.path, line=number)
        yield gold, text


@hookimpl
def provide_extractor():
    return Extractor("counter", "parity", count_words, version="2")


@hookimpl
def score(case, prediction, options):
    return Tally({"cases": 1, "right": options["weight"] * (prediction == case[0])})
