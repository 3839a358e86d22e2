"""old_kernel.py COMMAND...: runs it so that every system call newer than Linux 4.18 fails with ENOSYS."""

import ctypes
import errno
import os
import struct
import sys

# No call was added between 4.18 and 5.1, where numbers began anew from here on every architecture.
FIRST_NEW_CALL = 424
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2
LOAD_WORD, JUMP_IF_AT_LEAST, RETURN = 0x20, 0x35, 0x06
FAIL, ALLOW = 0x00050000, 0x7FFF0000
FILTER = [(LOAD_WORD, 0, 0, 0), (JUMP_IF_AT_LEAST, 0, 1, FIRST_NEW_CALL),
          (RETURN, 0, 0, FAIL | errno.ENOSYS), (RETURN, 0, 0, ALLOW)]

code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in FILTER))
prctl = ctypes.CDLL(None).prctl
assert prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
assert prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, struct.pack("HP", len(FILTER), ctypes.addressof(code))) == 0
os.execvp(sys.argv[1], sys.argv[1:])
