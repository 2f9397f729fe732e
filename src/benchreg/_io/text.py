"""The one decoder: from a file's bytes to its text."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Iterator
from typing import TypeAlias

from benchreg._errors import ShapeError

Warn: TypeAlias = Callable[[str, str], object]

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_UNMARKED = ("cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_CANDIDATES = ("ascii", "utf-8", *_MARKED, *_UNMARKED)
_NOT_VALID = "the text is not valid UTF-8, UTF-16, UTF-32 or Windows-1252"
# Real exports have escapes, end-of-file marks and field separators, which chardet takes for signs of a binary file.
_SEPARATORS = bytes([*range(0x1A, 0x20), 0x7F])
_SEPARATORS_AS_BLANKS = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


def detect_encoding(content: bytes, warn: Warn | None = None) -> str:
    """The name of the codec for some bytes, or `ShapeError` if they are no text.

    `warn` gets a cause and a fix if it is not UTF-8 and has no mark.
    """
    import chardet

    if any(separator in content for separator in _SEPARATORS):
        content = content.translate(_SEPARATORS_AS_BLANKS)
    found = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=_CANDIDATES, compat_names=False)
    encoding = found["encoding"]
    if encoding is None:
        raise ShapeError("the file is not text, or is full of control characters")
    if warn and encoding in _UNMARKED:
        name = encoding.upper().replace("CP", "Windows-")
        warn(f"a file is not UTF-8, and was read as {name}", "if its accents or symbols look wrong, save it as UTF-8")
    return encoding


def decode_text(content: bytes, *, keep_mark: bool = False, warn: Warn | None = None) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252, with its line ends as they are, or raise `ShapeError`.

    `keep_mark` keeps a byte order mark as the first character, for text whose offsets count it.

    `content` is the bytes of a file. `warn` is given a cause and a fix where their decoding is in doubt.
    """
    encoding = detect_encoding(content, warn)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
    else:
        if keep_mark and encoding in _MARKED:
            return "\ufeff" + text
        return text
    raise ShapeError(_NOT_VALID, line=line)


def decode_blocks(
    read: Callable[[int], bytes], *, warn: Warn | None = None, encoding: str = "ascii", size: int = 2**20
) -> Iterator[str]:
    """`decode_text` for a file that is too large to hold, a block at a time.

    `read` is the method of that name of a binary file, and is asked for `size` bytes at a time. Unless the `encoding`
    is known, the first block that is not plain ASCII decides it. `warn` is given a cause and a fix if that is in doubt.
    """
    line = 1
    decoder = codecs.getincrementaldecoder(encoding)()
    while True:
        block = read(size)
        try:
            if encoding == "ascii" and block:
                # A character that the block's end cuts would be evidence against UTF-8.
                if not block[-1:].isascii():
                    block += read(4)
                encoding = detect_encoding(block, warn)
                decoder = codecs.getincrementaldecoder(encoding)()
            text = decoder.decode(block, final=not block)
        except ShapeError as error:
            raise ShapeError(str(error), line=line) from None
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
            break
        if not block:
            return
        line += text.count("\n")
        yield text
    raise ShapeError(_NOT_VALID, line=line)
