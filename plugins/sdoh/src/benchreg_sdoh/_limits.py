"""The sizes past which a run is refused. Nothing is ever truncated."""

MIB = 1024 * 1024

MAX_FINDINGS = 256
MAX_ARGUMENTS = 64
MAX_LABEL_LENGTH = 64
MAX_MANIFEST_BYTES = 16 * MIB
