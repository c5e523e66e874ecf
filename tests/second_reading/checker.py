"""Runs `check` under a time limit. An unproved claim faces a long search, which only killing a process stops safely."""

import multiprocessing
import os
import signal
from contextlib import suppress

import attnproof

PUBLIC = {name: getattr(attnproof, name) for name in attnproof.__all__}  # a star import would cost more than a run


def load(text):
    names = dict(PUBLIC)
    exec(text, names)
    return names


def serve(connection):
    os.setpgid(0, 0)  # so that its solver is killed with it
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    while True:
        text, result, seconds = connection.recv()
        signal.setitimer(signal.ITIMER_PROF, seconds)  # processor time, so that a busy machine decides as much
        try:
            report = attnproof.check(load(text)[result], jobs=1, device="cpu").to_json()
            answer = {claim["name"]: claim for claim in report["results"][0]["claims"]}
        except Exception as error:
            answer = f"{type(error).__name__}: {error}"
        signal.setitimer(signal.ITIMER_PROF, 0)
        connection.send(answer)


class Checker:
    def __init__(self, seconds):
        self.seconds, self.worker, self.connection = seconds, None, None

    def __call__(self, text, result):
        """The JSON of each claim by name; or what went wrong, as text; or None when time ran out."""
        if self.worker is None:
            context = multiprocessing.get_context("fork")
            self.connection, other_end = context.Pipe()
            self.worker = context.Process(target=serve, args=(other_end,), daemon=True)
            self.worker.start()
            other_end.close()
        self.connection.send((text, result, self.seconds))
        with suppress(EOFError):
            if self.connection.poll(5 * self.seconds):  # the timer does not count the solver's time
                return self.connection.recv()
        worker = self.worker
        self.close()
        return None if -worker.exitcode in (signal.SIGPROF, signal.SIGKILL) else f"exit status {worker.exitcode}"

    def close(self):
        if self.worker is not None:
            with suppress(ProcessLookupError):
                os.killpg(self.worker.pid, signal.SIGKILL)
            self.worker.kill()
            self.worker.join()
            self.connection.close()
            self.worker = None
