"""The extractors as the host sees them. Nothing here imports a model's library."""

from __future__ import annotations

import hashlib
from functools import partial
from pathlib import Path

from attrs import evolve

from benchreg import Extractor, Option, Options, UsageError, digest
from benchreg.llm import llm_extractor
from benchreg_text._options import SPANS_KEY

_HERE = "benchreg_text._extractors"

_SINGLE = Option("single_label", "Choose exactly one label for each text.", "flag")
_SPACY = Option("model", "An installed spaCy pipeline, or the folder of one. Required.")
_TRANSFORMERS = (
    Option("model", "A model's name on the Hugging Face Hub, or its folder. Required."),
    Option("revision", "The model's commit or tag on the Hub."),
    Option("device", "Where the model runs, such as cpu, cuda:0 or mps.", default="cpu", affects_result=False),
)
_AGGREGATION = Option(
    "aggregation",
    "Which token gives a word its tag. simple lets each token stand alone.",
    default="first",
    choices=("first", "simple", "average", "max"),
)
_ZERO_SHOT = (
    Option(
        "zero_shot", "Classify zero-shot, by asking about each label. By default, on for an entailment model.", "flag"
    ),
    Option(
        "template", "The statement that a label is put into, at {}. Unset, a label that is a sentence stands alone."
    ),
    _SINGLE,
)


def extractors() -> list[Extractor]:
    """Those of every task."""
    spacy = partial(
        Extractor, "spacy", summary="A spaCy pipeline (needs benchreg[spacy])", identity=_model_identity, version="2"
    )
    transformers = partial(Extractor, "transformers", identity=_model_identity, version="2")
    return [
        Extractor(
            "dictionary",
            "spans",
            load=f"{_HERE}.baselines:load_dictionary",
            needs=["training"],
            version="1",
            summary="The phrases of a training split, with no model",
        ),
        Extractor(
            "keywords",
            "labels",
            load=f"{_HERE}.baselines:load_keywords",
            needs=["training"],
            version="1",
            summary="The words that go with each label in a training split, with no model",
        ),
        Extractor(
            "cooccurrence",
            "relations",
            load=f"{_HERE}.cooccurrence:load",
            needs=["training", "ends"],
            version="1",
            summary="Links the spans of a sentence as a training split links those like them, with no model",
        ),
        spacy("spans", load=f"{_HERE}.spacy_pipelines:load_spans", options=[_SPACY, SPANS_KEY]),
        spacy("labels", load=f"{_HERE}.spacy_pipelines:load_labels", options=[_SPACY, _SINGLE]),
        transformers(
            "spans",
            load=f"{_HERE}.hugging_face:load_tagger",
            options=[*_TRANSFORMERS, _AGGREGATION],
            summary="A token classifier (needs benchreg[transformers])",
        ),
        *_deidentifiers(spacy, transformers),
        transformers(
            "labels",
            load=f"{_HERE}.hugging_face:load_classifier",
            options=[*_TRANSFORMERS, *_ZERO_SHOT],
            needs=["label_set"],
            summary="A text classifier, or an entailment model with no training (needs benchreg[transformers])",
        ),
        _llm("spans", ["label_set", "attribute_values", "links_concepts"], []),
        _llm("labels", ["label_set"], [_SINGLE]),
        _llm("relations", ["label_set", "ends"], [], version="1"),
    ]


def _llm(task: str, needs: list[str], options: list[Option], version: str = "2") -> Extractor:
    declared = llm_extractor(
        task,
        prompt=f"{_HERE}.llm:{task.upper()}",
        load=f"{_HERE}.llm:load_{task}",
        options=options,
        version=version,
        guidelines=True,
        summary="Ask a language model, with a schema made from the label set (needs benchreg[llm])",
    )
    return evolve(declared, needs=needs)


def _deidentifiers(spacy: partial[Extractor], transformers: partial[Extractor]) -> list[Extractor]:
    own = "benchreg_text._deid.llm"
    llm = llm_extractor(
        "deid",
        prompt=f"{own}:PROMPT",
        load=f"{own}:load_llm",
        version="1",
        guidelines=True,
        summary="Ask a language model to quote each identifier (needs benchreg[llm])",
    )
    return [
        Extractor(
            "patterns",
            "deid",
            load="benchreg_text._deid.patterns:load",
            version="1",
            summary="Dates, numbers, addresses and titled names by their shape, with no model",
        ),
        spacy("deid", load=f"{_HERE}.spacy_pipelines:load_spans", options=[_SPACY, SPANS_KEY]),
        transformers(
            "deid",
            load=f"{_HERE}.hugging_face:load_tagger",
            options=[*_TRANSFORMERS, _AGGREGATION],
            summary="A token classifier (needs benchreg[transformers])",
        ),
        evolve(llm, needs=["label_set"]),
    ]


def _model_identity(options: Options) -> Options:
    """A model in a folder is recorded by the folder's name and content, since a report holds no path."""
    model = (options["model"] or "").strip()
    if not model:
        raise UsageError("This extractor needs a model: add --set model=NAME, or --set model=FOLDER.")
    folder = Path(model).expanduser()
    if not folder.is_dir():
        if model.startswith(("/", ".", "~")) or "\\" in model:
            raise UsageError("The option model names a folder that does not exist.")
        return {}
    hashes = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not name.startswith((".", "checkpoint-")):
            with path.open("rb") as file:
                hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return {"model": folder.resolve().name, "model_digest": digest(hashes)}
