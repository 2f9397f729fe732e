"""PubTator: a title and an abstract for each ID, and a line for each mention."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from attrs import Factory, define

from benchreg_text._corpus.document import Document
from benchreg_text._corpus.place import Place
from benchreg_text._formats.files import read_whole
from benchreg_text._formats.side import Side

_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
_FORM = "write ID|t|title, ID|a|abstract, and ID, start, end, words, type and concept with tabs between them"


@define
class _Article:
    line: int
    passages: dict[str, str] = Factory(dict)
    mentions: list[dict[str, Any]] = Factory(list)
    lines: list[int] = Factory(list)


def _text(article: _Article) -> str | None:
    """Blanks at the end of a title may be its own, or an editor's. The mentions' words tell which."""
    parts = [article.passages[part] for part in "ta" if part in article.passages]
    readings = dict.fromkeys([" ".join(parts), " ".join(part.rstrip() for part in parts)])
    words = [(one["quote"], int(one["start"].strip()[:9])) for one in article.mentions] if len(readings) > 1 else []
    return max(readings, key=lambda text: sum(text.startswith(*one) for one in words)) if parts else None


def read_articles(file: Place, side: Side) -> Iterator[Document]:
    """Each article, whose offsets run over its title, one blank and its abstract. Predictions may leave out both."""
    articles: dict[str, list[_Article]] = {}
    for number, line in enumerate((read_whole(file) or "").split("\n"), 1):
        if passage := _PASSAGE.match(line):
            name, part, text = passage.groups()
            versions = articles.setdefault(name, [])
            if not versions or part in versions[-1].passages:
                versions.append(_Article(number))
            versions[-1].passages[part] = text
            continue
        cells = line.split("\t")
        if len(cells) >= 5 and cells[1].strip().isdecimal():
            article = articles.setdefault(cells[0].strip(), [_Article(number)])[-1]
            mention: dict[str, Any] = dict(zip(("start", "end", "quote", "label", "concept"), cells[1:], strict=False))
            if len(cells) > 6 and not side.is_gold and "|" not in cells[6]:
                # Gold that is scored as a prediction may have a lone sub-mention here.
                mention["confidence"] = cells[6] if not re.search(r"[^\W\deE]", cells[6]) else None
            article.mentions.append(mention)
            article.lines.append(number)
        elif line.strip() and not (len(cells) >= 4 and cells[1][:1].isalpha() and cells[2]):
            file.invalid("a line is not a PubTator title, abstract, mention or relation", _FORM, number)
    for name, (article, *repeats) in articles.items():
        place = file.at(article.line)
        for repeat in repeats:
            if (repeat.passages, repeat.mentions) != (article.passages, article.mentions):
                file.invalid("two different articles have the same ID", "keep one", repeat.line, name)
            elif side.is_gold:
                file.warn("an article is repeated, and counts once", "remove the repeat", repeat.line, name)
                file.source.count("repeated_articles")
        whole = _text(article)
        if whole is None and side.is_gold:
            place.invalid("an ID has mentions and no title", _FORM, name=name)
        elif whole is None or place.takes_text(whole):
            yield Document(
                place, name, whole, article.mentions, None, [file.at(line) for line in article.lines], key="pubtator"
            )
