"""The words around a span, for error analysis."""

_REACH = 30
_LONGEST_SPAN = 60


def in_context(text: str, start: int, end: int) -> str:
    """One line with the span in «guillemets», between some of the text on each side."""
    before = ("…" if start > _REACH else "") + text[max(0, start - _REACH) : start]
    after = text[end : end + _REACH] + ("…" if end + _REACH < len(text) else "")
    return " ".join(f"{before}«{span_text(text, start, end)}»{after}".split())


def span_text(text: str, start: int, end: int) -> str:
    """A span's own words on one line, cut short if they are many."""
    words = " ".join(text[start : min(end, start + _LONGEST_SPAN)].split())
    return f"{words}…" if end - start > _LONGEST_SPAN else words
