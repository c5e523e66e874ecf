"""Runs `check` under a time limit. An unproved claim faces a long search, which only killing a process stops safely."""

import multiprocessing
import os
import signal

import attnproof

PUBLIC = {name: getattr(attnproof, name) for name in attnproof.__all__}  # a star import would cost more than a run


def load(text):
    names = dict(PUBLIC)
    exec(text, names)
    return names


def serve(connection):
    os.setpgid(0, 0)  # so that its solver is killed with it
    while True:
        text, result = connection.recv()
        try:
            report = attnproof.check(load(text)[result], jobs=1, device="cpu").to_json()
            connection.send({claim["name"]: claim for claim in report["results"][0]["claims"]})
        except Exception as error:
            connection.send(f"{type(error).__name__}: {error}")


class Checker:
    def __init__(self, seconds):
        self.seconds, self.worker, self.connection = seconds, None, None

    def __call__(self, text, result):
        """The JSON of each claim by name; the message of an exception; or None when time ran out."""
        limit = self.seconds
        if self.worker is None:
            context = multiprocessing.get_context("fork")
            self.connection, other_end = context.Pipe()
            self.worker = context.Process(target=serve, args=(other_end,), daemon=True)
            self.worker.start()
            other_end.close()
            limit += 1  # to start its solver
        self.connection.send((text, result))
        if self.connection.poll(limit):
            return self.connection.recv()
        return self.close()

    def close(self):
        if self.worker is not None:
            os.killpg(self.worker.pid, signal.SIGKILL)
            self.worker.join()
            self.connection.close()
            self.worker = None
