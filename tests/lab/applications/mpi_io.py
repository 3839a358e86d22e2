"""MPI-IO with MPICH's ROMIO and no hints: ranks write disjoint pieces that alternate within each page.

Each operation writes to two files, since ROMIO treats them differently. In `contiguous` it is one piece,
which ROMIO just writes (on NFS, under a lock). In `strided` it is several pieces through a file view: ROMIO
locks their extent, reads it, fills them in and writes it back.

Debian's mpi4py is built for Open MPI, so this calls MPICH through its stable ABI.
"""

import ctypes
import os

from driver import WRITERS, Driver

PIECE = 100
STRIDES = 3

# From mpi.h and mpio.h.
COMM_WORLD, INFO_NULL, BYTE = 0x44000000, 0x1C000000, 0x4C00010D
MODE_CREATE, MODE_RDWR = 1, 8
STATUS_IGNORE = ctypes.c_void_p(1)
MAX_ERROR_STRING = 512
Offset = Aint = ctypes.c_int64


def piece(number):
    return f"<{number}>".center(PIECE, ".").encode()


class MpiIo(Driver):
    burst = 3
    buffered = True

    def _call(self, name, *arguments):
        if code := getattr(self._library, f"MPI_{name}")(*arguments):
            text = ctypes.create_string_buffer(MAX_ERROR_STRING)
            self._library.MPI_Error_string(code, text, ctypes.byref(ctypes.c_int()))
            raise OSError(f"MPI_{name}: {text.value.decode()}")

    def _open_file(self, name):
        file = ctypes.c_void_p()
        self._call("File_open", COMM_WORLD, bytes(self.folder / name), MODE_CREATE | MODE_RDWR, INFO_NULL,
                   ctypes.byref(file))
        return file

    def open(self):
        self._library = ctypes.CDLL("libmpich.so.12", ctypes.RTLD_GLOBAL)
        self._call("Init", None, None)
        self._contiguous, self._strided = self._open_file("contiguous"), self._open_file("strided")
        one_piece, spaced = ctypes.c_int(), ctypes.c_int()
        self._call("Type_contiguous", PIECE, BYTE, ctypes.byref(one_piece))
        self._call("Type_create_resized", one_piece, Aint(0), Aint(WRITERS * PIECE), ctypes.byref(spaced))
        self._call("Type_commit", ctypes.byref(spaced))
        start = Offset(int(os.environ["PMI_RANK"]) * PIECE)
        self._call("File_set_view", self._strided, start, BYTE, spaced, b"native", INFO_NULL)
        for datatype in (one_piece, spaced):
            self._call("Type_free", ctypes.byref(datatype))

    def _write(self, file, offset, data):
        self._call("File_write_at", file, Offset(offset), data, len(data), BYTE, STATUS_IGNORE)

    def store(self, number, pause):
        self._write(self._contiguous, number * PIECE, piece(number))
        self._write(self._strided, number // WRITERS * STRIDES * PIECE, piece(number) * STRIDES)

    def close(self):
        for file in (self._contiguous, self._strided):
            self._call("File_close", ctypes.byref(file))

    def leave(self):
        self._call("Finalize")

    def count_lost(self, numbers):
        contiguous, strided = ((self.folder / name).read_bytes() for name in ("contiguous", "strided"))

        def intact(number):
            index, rank = divmod(number, WRITERS)
            slots = [(index * STRIDES + stride) * WRITERS + rank for stride in range(STRIDES)]
            return (contiguous.startswith(piece(number), number * PIECE)
                    and all(strided.startswith(piece(number), slot * PIECE) for slot in slots))

        return sum(not intact(number) for number in numbers)
