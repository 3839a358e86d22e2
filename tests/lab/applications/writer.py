"""Takes one of two writers through rounds of operations, in step with the other."""

import itertools
import json
import socket
import subprocess
import time

from driver import WRITERS, Refused

PORT = 7400  # On the lab's private network.
CONNECT_LIMIT = 100

# Turns show a stale cache, since each writer follows the other at once. A race with a pause inside the
# lock shows a lock that does not exclude. A race without one shows a call that is not atomic.
PHASES = [("turns", 0), ("race", 0.03), ("race", 0)]

# Seconds after which a phase ends early, since some mounts stall in every round.
PHASE_LIMIT = 10


class Peer:
    """The other writer. It is reached over TCP, since the folder is under test and MPI's waits spin."""

    def __init__(self, rank, first_host):
        if rank == 0:
            with socket.create_server((first_host, PORT)) as server:
                server.settimeout(CONNECT_LIMIT)
                self._socket, _ = server.accept()
        else:
            deadline = time.monotonic() + CONNECT_LIMIT
            while True:
                try:
                    self._socket = socket.create_connection((first_host, PORT))
                    break
                except ConnectionRefusedError:
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def meet(self, vote=True):
        """Waits for the other writer to get here. Returns whether both voted true."""
        self._socket.sendall(bytes([vote]))
        answer = self._socket.recv(1)
        if not answer:
            raise ConnectionError("the other writer has died")
        return vote and answer == b"\1"


class Writer:
    def __init__(self, driver, rank, peer, records):
        self._driver = driver
        self._rank = rank
        self._peer = peer
        self._records = records
        self._numbers = itertools.count(rank, WRITERS)

    def record(self, event, value=None):
        print(json.dumps([event, value]), file=self._records, flush=True)

    def attempt(self, step, *arguments):
        """Whether a step of the application succeeded."""
        try:
            step(*arguments)
            return True
        except Refused:
            return False
        except Exception as error:
            self.record("error", f"{step.__name__}: {type(error).__name__}: {error}")
            return False

    def round(self, my_turn, turns, pause):
        numbers = list(itertools.islice(self._numbers, self._driver.burst))
        ready = self.attempt(self._driver.prepare, numbers[0])
        stored = []
        for turn in range(turns):
            self._peer.meet()
            if ready and turn == my_turn:
                stored = [each for each in numbers if self.attempt(self._driver.store, each, pause)]
        for number in stored:
            self.record("stored", number)

    def phase(self, order, seconds):
        def pause():
            if seconds:
                time.sleep(seconds)

        turns = WRITERS if order == "turns" else 1
        deadline = time.monotonic() + PHASE_LIMIT
        for index in range(self._driver.rounds):
            # Both writers go first equally often.
            if not self._peer.meet(index % turns != 0 or time.monotonic() < deadline):
                break
            self.round((self._rank + index) % turns, turns, pause)

    def run(self):
        if not self._peer.meet(self._rank != 0 or self.attempt(self._driver.create)):
            return
        if not self._peer.meet(self.attempt(self._driver.open)):
            return
        for phase in PHASES:
            self.phase(*phase)
        self._peer.meet()
        if self.attempt(self._driver.close):
            self.record("closed")


def write(driver, rank, first_host, records):
    with (records / f"{rank}.jsonl").open("w") as file:
        Writer(driver, rank, Peer(rank, first_host), file).run()
    # A write that is only late is not lost.
    subprocess.run(["sync", "--file-system", driver.folder])
    (records / f"{rank}.done").touch()
    driver.leave()
