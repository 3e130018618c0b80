"""The errors that blame the surroundings rather than the input or the program."""


class OutageError(RuntimeError):
    """A server cannot be reached. The same work will succeed once it is back."""


class SetupError(RuntimeError):
    """Something that only the operator can put right. The message is one sentence."""
