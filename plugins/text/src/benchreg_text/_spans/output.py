"""What an extractor of spans returns, in any of its forms."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from benchreg import Options
from benchreg_text._alignment.reader import Rows
from benchreg_text._corpus.place import Place
from benchreg_text._extractors.docs import doc_spans, is_doc
from benchreg_text._leaked_labels import GoldNames
from benchreg_text._schema import Schema, schema_of
from benchreg_text._spans.corrections import check_open_quotes, settled
from benchreg_text._spans.rows import RowMaker
from benchreg_text._task import Case


def extracted_rows(output: Any, case: Case, text: str, options: Options) -> Rows:
    """The rows for what an extractor returned for the `text` of a `case`, or `ContractBreach`."""
    schema = schema_of(options, is_gold=False)
    maker = _maker(schema, GoldNames(case.gold_names), options.get("threshold"), options.get("offsets"))
    rows, skipped, _ = maker.read(output_spans(output, text, options), text)
    Place.of_output().source.count("skipped_predictions", skipped)
    check_open_quotes(case, rows, Place.of_output())
    return settled(rows, text)


def output_spans(output: Any, text: str, options: Options) -> Any:
    """The spans in an extractor's `output` for a `text`, which may be a spaCy Doc or a mapping that has them."""
    if type(output) is list:
        return output
    if is_doc(output):
        place = Place.of_output()
        if not isinstance(output, Mapping) and output.text != text:
            place.invalid("the extractor returned a spaCy Doc of another text", "make it from the text as it is given")
        return doc_spans(output, options.get("spans_key"), place)
    if isinstance(output, Mapping):
        return next((output[key] for key in ("spans", "entities", "ents") if key in output), output)
    return output


@lru_cache(maxsize=4)
def _maker(schema: Schema, gold: GoldNames, threshold: float | None, offsets: str | None) -> RowMaker:
    maker = RowMaker(schema, gold.names, threshold)
    maker.is_as_written = offsets == "as-written"
    return maker
