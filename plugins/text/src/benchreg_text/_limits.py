"""The sizes past which a run is refused. Nothing is ever truncated."""

MIB = 1024 * 1024

MAX_TEXT_BYTES = MIB
MAX_ANN_BYTES = 16 * MIB
