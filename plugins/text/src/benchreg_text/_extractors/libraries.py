"""spaCy pipelines and transformers models as systems under test."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from benchreg import Options, Unavailable, UsageError, count_outcome, import_extra

_LONGEST_INPUT = 8192


def load_spacy_spans(options: Options) -> Callable[[str], Any]:
    """A pipeline's entities, or one group of its spans."""
    nlp, key = _spacy(options), options["spans_key"]
    if key and key not in nlp("A text.").spans:
        raise UsageError(f"The pipeline sets no group of spans named {key!r}.")

    def extract(text: str) -> Any:
        doc = nlp(text)
        group = doc.spans[key] if key else doc.ents or doc.spans.get("sc", ())
        scores = getattr(group, "attrs", {}).get("scores")
        if scores is None:
            return group
        found = zip(group, scores, strict=True)
        return [
            {"label": s.label_, "start": s.start_char, "end": s.end_char, "confidence": score} for s, score in found
        ]

    return extract


def load_spacy_labels(options: Options) -> Callable[[str], Any]:
    """A pipeline's categories. One whose classes exclude each other gives the likeliest."""
    nlp = _spacy(options)
    if not nlp("A text.").cats:
        raise UsageError("The pipeline gives no categories. It needs a textcat or textcat_multilabel component.")
    is_exclusive = any(nlp.get_pipe_meta(name).factory == "textcat" for name in nlp.pipe_names)
    is_single = is_exclusive if options["single_label"] is None else options["single_label"]
    return lambda text: _rated(nlp(text).cats, is_single)


def _spacy(options: Options) -> Any:
    spacy = import_extra("spacy", "spacy")
    try:
        return spacy.load(os.path.expanduser(options["model"]))
    except OSError:
        pass
    mend = "install it with python -m spacy download NAME, or give the folder that nlp.to_disk wrote"
    raise Unavailable("spacy_model_not_installed", "spaCy has no pipeline of this name", mend)


def _rated(scores: dict[str, float], is_single: bool) -> Any:
    return {"labels": [max(scores, key=scores.__getitem__)], "confidences": scores} if is_single else {"labels": scores}


def load_token_classifier(options: Options) -> Callable[[str], Any]:
    """A text that is longer than the model takes is read in overlapping windows."""
    config = _config(options)
    _require_head(config, "ForTokenClassification")
    pipeline = _pipeline("token-classification", options, aggregation_strategy=options["aggregation"])
    stride = pipeline.tokenizer.model_max_length // 4

    def extract(text: str) -> list[dict[str, Any]]:
        spans = []
        for one in pipeline(text, stride=stride) if text.strip() else ():
            # Some tokenisers count the blank before a word as part of it.
            words = text[one["start"] : one["end"]]
            if words.strip():
                start = one["end"] - len(words.lstrip())
                spans.append({"label": one["entity_group"], "start": start, "end": one["end"], "score": one["score"]})
        return spans

    return extract


def load_text_classifier(options: Options) -> Callable[[str], Any]:
    """A text that is longer than the model takes is cut short, and counted."""
    config, labels = _config(options), options["label_set"]
    _require_head(config, "ForSequenceClassification")
    entails = any(name.lower().startswith("entail") for name in config.label2id)
    is_zero_shot = entails if options["zero_shot"] is None else options["zero_shot"]
    if is_zero_shot and not entails:
        raise UsageError("zero_shot needs an entailment model, such as facebook/bart-large-mnli.")
    are_sentences = all(label.endswith(".") for label in labels)
    template = options["template"] or ("{}" if are_sentences else "This text is about {}.")
    if "{}" not in template or template.count("{") + template.count("}") != 2:
        raise UsageError("The option template needs one {} for the label, and no other braces.")
    is_exclusive = not is_zero_shot and config.problem_type != "multi_label_classification" and config.num_labels > 1
    is_single = is_exclusive if options["single_label"] is None else options["single_label"]
    pipeline = _pipeline("zero-shot-classification" if is_zero_shot else "text-classification", options)
    tokenizer, wordings = pipeline.tokenizer, {label.replace("_", " "): label for label in labels}
    statement = max((template.format(one) for one in wordings), key=len, default="") if is_zero_shot else None

    def classify(text: str) -> Any:
        if not text.strip():
            return []
        count_outcome("truncated_texts", int(len(tokenizer(text, statement)["input_ids"]) > tokenizer.model_max_length))
        if not is_zero_shot:
            return _rated(
                {one["label"]: one["score"] for one in pipeline(text, top_k=None, truncation=True)}, is_single
            )
        found = pipeline(text, list(wordings), hypothesis_template=template, multi_label=not is_single, batch_size=8)
        return _rated(dict(zip(map(wordings.__getitem__, found["labels"]), found["scores"], strict=True)), is_single)

    return classify


def _require_head(config: Any, head: str) -> None:
    """The library would put a head with random weights on any other model, and only warn."""
    if config.architectures and not any(name.endswith(head) for name in config.architectures):
        raise UsageError(f"The model is a {config.architectures[0]}, and this suite needs a model {head}.")


def _config(options: Options) -> Any:
    transformers = import_extra("transformers", "transformers")
    import_extra("torch", "transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers.AutoConfig.from_pretrained(_folder(options))


def _folder(options: Options) -> str:
    """A run never downloads, so a model from the Hub must be in the Hub's cache."""
    if os.path.isdir(folder := os.path.expanduser(options["model"])):
        return str(folder)
    hub = import_extra("huggingface_hub", "transformers")
    try:
        found = hub.try_to_load_from_cache(options["model"], "config.json", revision=options["revision"])
    except ValueError:
        found = None
    if isinstance(found, str):
        return os.path.dirname(found)
    cause = "the model is neither a folder nor in the Hugging Face cache, and a run downloads nothing"
    raise Unavailable("transformers_model_not_downloaded", cause, "fetch it once with: hf download NAME")


def _pipeline(task: str, options: Options, **settings: Any) -> Any:
    transformers = import_extra("transformers", "transformers")
    pipeline = transformers.pipeline(task, model=_folder(options), device=options["device"], **settings)
    # A tokeniser that was saved with no limit claims a huge one.
    if pipeline.tokenizer.model_max_length > _LONGEST_INPUT:
        pipeline.tokenizer.model_max_length = getattr(pipeline.model.config, "max_position_embeddings", 514) - 2
    return pipeline
