"""OpenSSH signatures, made and checked by `ssh-keygen -Y` as git's are."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchreg import Refusal, Unavailable, UsageError, as_path
from benchreg.tools import progress_bar
from benchreg_analysis import PathChoice

NAMESPACE = "benchreg"
SIGNATURE_FAILED = "signature_failed"
_MAX_SIGNATURE_BYTES = 64 * 1024


def signature_path(file: Path) -> Path:
    """Where a file's signature is kept."""
    return file.with_name(f"{file.name}.sig")


# No line is shown, as ssh-keygen may ask for a passphrase.
@progress_bar("")
def sign(content: bytes, key: PathChoice) -> bytes:
    """The signature of these bytes. `key` is a private key's file, or the public key of one that an agent holds."""
    program, key = _program(), _existing(key, "--sign")
    # Signing a file leaves standard input free for the key's passphrase.
    with TemporaryDirectory() as folder:
        file = Path(folder, "release")
        file.write_bytes(content)
        done = subprocess.run([program, "-Y", "sign", "-n", NAMESPACE, "-f", key, file], capture_output=True)
        if not done.returncode:
            return signature_path(file).read_bytes()
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    fix = "name a private key that only you can read; `ssh-keygen -t ed25519 -f KEY` makes one"
    raise Refusal("signing_failed", f"ssh-keygen could not sign with {key}: {said}", fix)


def signer(content: bytes, file: Path, signers: PathChoice) -> str:
    """Who, of the allowed signers, signed these bytes of `file`. Else the refusal `signature_failed`."""
    program, allowed, signature = _program(), _existing(signers, "--signers"), signature_path(file).absolute()

    def ask(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([program, "-Y", *arguments, "-s", signature], input=content, capture_output=True)

    if not os.path.isfile(signature):
        cause = f"{file} has no signature: {signature.name} is missing"
    elif signature.stat().st_size > _MAX_SIGNATURE_BYTES or ask("check-novalidate", "-n", NAMESPACE).returncode:
        cause = (
            f"{signature.name} is not a benchreg signature of these bytes: it, or {file}, was changed or reformatted"
        )
    else:
        with TemporaryDirectory() as folder:
            # ssh-keygen finds only the first line that has the key, which may be for another namespace or have expired.
            one_line = Path(folder, "signer")
            for line in _entries(allowed):
                one_line.write_bytes(line + b"\n")
                for name in ask("find-principals", "-f", str(one_line)).stdout.decode(errors="replace").splitlines():
                    if not ask("verify", "-n", NAMESPACE, "-f", str(allowed), "-I", name).returncode:
                        return name
        cause = f"{file} was signed with a key that {allowed.name} does not allow (its lines are NAME KEY-TYPE KEY)"
    raise Refusal(SIGNATURE_FAILED, cause, "ask the sender for the file and its .sig as they were written")


def _entries(allowed: Path) -> list[bytes]:
    try:
        lines = [line.strip() for line in allowed.read_bytes().splitlines()]
    except OSError:
        raise UsageError(f"--signers takes a file, and none can be read at {allowed}.") from None
    return [line for line in lines if line and not line.startswith(b"#")]


def _existing(choice: PathChoice, flag: str) -> Path:
    path = as_path(choice, flag).absolute()
    if not os.path.isfile(path):
        raise UsageError(f"{flag} takes a file, and none can be read at {path}.")
    return path


def _program() -> str:
    program = shutil.which("ssh-keygen")
    if program:
        return program
    fix = "install OpenSSH 8.2 or later (on Debian, openssh-client); only --sign and --signers need it"
    raise Unavailable("ssh_keygen_missing", "signatures need ssh-keygen, which is not on the path", fix)
