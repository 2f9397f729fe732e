"""What Windows does in place of file modes and process groups. Python's own library reaches neither."""

from __future__ import annotations

import ctypes
import sys
from ctypes import byref, sizeof
from ctypes.wintypes import BOOL, DWORD, HANDLE, LARGE_INTEGER, LPVOID
from typing import Any

assert sys.platform == "win32"

# Libraries of our own, so that these declarations change no other package's.
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)
for _function in (_kernel.CreateFileW, _kernel.CreateJobObjectW, _kernel.OpenJobObjectW, _kernel.GetCurrentProcess):
    _function.restype = HANDLE

#: Nothing is inherited from the folder. Only the owner, the system and administrators have access.
_PRIVATE = "D:P(A;;FA;;;OW)(A;;FA;;;SY)(A;;FA;;;BA)"
_GENERIC_WRITE, _SHARE_ALL, _CREATE_NEW, _ATTRIBUTE_NORMAL = 0x40000000, 0x7, 1, 0x80
_INVALID_HANDLE = HANDLE(-1).value
_EXTENDED_LIMITS, _KILL_ON_CLOSE, _NO_CRASH_DIALOG, _ASSIGN_PROCESS = 9, 0x2000, 0x400, 0x1


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("length", DWORD), ("descriptor", LPVOID), ("is_inherited", BOOL))


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", LARGE_INTEGER * 2),
        ("flags", DWORD),
        ("working_sets", ctypes.c_size_t * 2),
        ("processes", DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", DWORD * 2),
    )


class _ExtendedLimits(ctypes.Structure):
    _fields_ = (("basic", _BasicLimits), ("counters", LARGE_INTEGER * 6), ("memory", ctypes.c_size_t * 4))


def _checked(result: Any) -> Any:
    if not result or result == _INVALID_HANDLE:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def create_private(path: str) -> None:
    """Make an empty file that other users cannot open, from its first moment. `FileExistsError` if there is one."""
    descriptor = LPVOID()
    _checked(_security.ConvertStringSecurityDescriptorToSecurityDescriptorW(_PRIVATE, 1, byref(descriptor), None))
    try:
        attributes = byref(_SecurityAttributes(sizeof(_SecurityAttributes), descriptor, False))
        file = _kernel.CreateFileW(path, _GENERIC_WRITE, _SHARE_ALL, attributes, _CREATE_NEW, _ATTRIBUTE_NORMAL, None)
        _kernel.CloseHandle(HANDLE(_checked(file)))
    finally:
        _kernel.LocalFree(descriptor)


class JobObject:
    """A named group of processes, with all that they start. They end when it is closed, or when this process ends.

    A child joins by itself. The process that its parent sees may be only a virtual environment's launcher.
    """

    def __init__(self, name: str) -> None:
        # A list, as taking from it is atomic: a handle that two threads closed could by then be another's.
        self._handles = [HANDLE(_checked(_kernel.CreateJobObjectW(None, name)))]
        limits = _ExtendedLimits(_BasicLimits(flags=_KILL_ON_CLOSE | _NO_CRASH_DIALOG))
        _checked(_kernel.SetInformationJobObject(self._handles[0], _EXTENDED_LIMITS, byref(limits), sizeof(limits)))

    def close(self) -> None:
        """End its processes."""
        try:
            handle = self._handles.pop()
        except IndexError:
            return
        _kernel.TerminateJobObject(handle, 1)
        _kernel.CloseHandle(handle)


def join_job(name: str) -> None:
    """Put this process in a `JobObject`. `FileNotFoundError` if that has been closed."""
    job = HANDLE(_checked(_kernel.OpenJobObjectW(_ASSIGN_PROCESS, False, name)))
    try:
        _checked(_kernel.AssignProcessToJobObject(job, HANDLE(_kernel.GetCurrentProcess())))
    finally:
        _kernel.CloseHandle(job)
