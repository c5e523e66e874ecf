"""The ways in which a request can fail."""


class InputError(ValueError):
    """The user's input is wrong, and the message says how."""


class RuleError(Exception):
    """A rule was asked for something that does not follow."""


class TooLarge(RuleError):
    """A computation would pass one of the kernel's size limits."""


class OutOfTime(Exception):
    """The time limit has passed."""


class InternalError(Exception):
    """Two parts of the toolkit disagree about a proved claim. This is a bug in the toolkit."""


class SolverError(InternalError):
    """z3 cannot be run, so nothing can be decided."""


class WorkerError(InternalError):
    """A worker process or a cluster was lost before its work was done."""
