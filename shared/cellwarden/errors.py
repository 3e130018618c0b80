"""The error that blames the input rather than the program."""


class InputError(ValueError):
    """Input that cannot be analysed, however often it is tried.

    The message is one sentence that gives the cause and, where there is one, the remedy. It starts
    in lower case and leaves out the measurement's own path, which the caller puts in front.
    """
