"""The report, which is the same for every suite."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import asdict, frozen

from benchreg._io.digest import report_digest, short_digest
from benchreg._io.wording import format_value

SCHEMA_VERSION = 1
#: The key of a report's metadata that has, for each attribute of `--by`, a digest of which case is in which group.
GROUP_DIGESTS = "group_digests"
#: The key of a weighted report's metadata that has the `column` of its weights, and their `digest`.
WEIGHTS = "weights"


@frozen(kw_only=True)
class BenchmarkReport:
    """Aggregates and digests, and nothing of the data. The same cases and predictions give the same bytes."""

    suite: str
    model_name: str
    fixture_count: int
    metrics: dict[str, Any]
    metadata: dict[str, Any]
    device: str = "cpu"
    generated_at: None = None

    def to_dict(self) -> dict[str, Any]:
        """A copy as plain JSON data."""
        copy: dict[str, Any] = json.loads(self._json(indent=None))
        return copy

    def to_json(self) -> str:
        """The report's canonical JSON: sorted keys, an indent of 2, non-ASCII as it is, and no final newline."""
        return self._json(indent=2)

    def _json(self, indent: int | None) -> str:
        # With an indent, json leaves its C encoder for one that is several times slower.
        fields = asdict(self, recurse=False)
        return json.dumps(fields, sort_keys=True, indent=indent, ensure_ascii=False, allow_nan=False)

    def to_rows(self) -> list[dict[str, Any]]:
        """Tidy records for `pandas.DataFrame`: suite, model_name, slice, metric and value, one figure each.

        `slice` is the dotted path that leads to the figure, such as "overall". A list counts as its length.
        """
        named = {"suite": self.suite, "model_name": self.model_name}
        rows = []
        for path, name, value in _figures(self.to_dict()["metrics"], ()):
            rows.append({**named, "slice": ".".join(path), "metric": name, "value": value})
        return rows

    def figures(self) -> dict[str, Any]:
        """Every figure by its dotted path, such as "overall.recall". A list counts as its length."""
        return {".".join((*path, name)): value for path, name, value in _figures(self.metrics, ())}

    @property
    def signature(self) -> str:
        """One line to cite: the suite, the task's version, the options, the system and the short digests."""
        metadata = self.metadata
        parts = [self.suite]
        if "task" in metadata:
            parts.append(f"task:{metadata['task']}@{metadata.get('task_version')}")
        for name, value in sorted(metadata.get("options", {}).items()):
            if isinstance(value, list):
                value = format_value(value)
            parts.append(f"{name}={value}")
        if WEIGHTS in metadata:
            parts.append(f"weights:{short_digest(metadata[WEIGHTS]['digest'])}")
        system = f"system:{self.model_name}"
        if metadata.get("extractor_version"):
            system += f"@{metadata['extractor_version']}"
        parts.append(system)
        parts.append(f"cases:{short_digest(metadata['fixture_digest'])}")
        parts.append(f"predictions:{short_digest(metadata['prediction_digest'])}")
        parts.append(f"report:{short_digest(metadata['report_digest'])}")
        return "|".join(parts)

    def is_reproduced_by(self, new: BenchmarkReport) -> bool:
        """Whether a `new` report has the same bytes, leaving out the digests of its groups if this one has none."""
        if GROUP_DIGESTS in new.metadata and GROUP_DIGESTS not in self.metadata:
            about = {key: value for key, value in new.metadata.items() if key != GROUP_DIGESTS}
            new = build_report(new.suite, new.model_name, new.fixture_count, new.metrics, about)
        return self.to_json() == new.to_json()

    def _repr_html_(self) -> str:
        from benchreg._render.notebook import report_html

        return report_html(self)


def build_report(
    suite: str, model_name: str, cases: int, metrics: dict[str, Any], about: dict[str, Any]
) -> BenchmarkReport:
    """The one way in which a report is made, as a pure function. `about` becomes its metadata."""
    metadata = {"schema_version": SCHEMA_VERSION, **about}
    draft = BenchmarkReport(
        suite=suite, model_name=model_name, fixture_count=cases, metrics=metrics, metadata=metadata
    ).to_dict()
    draft["metadata"]["report_digest"] = report_digest(draft)
    return BenchmarkReport(**draft)


def _figures(node: Mapping[str, Any], path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str, Any]]:
    for name in sorted(node, key=lambda name: (name != "overall", name)):
        value = node[name]
        if isinstance(value, Mapping):
            yield from _figures(value, (*path, name))
        else:
            yield path, name, len(value) if isinstance(value, list) else value
