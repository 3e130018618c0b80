"""The errors that blame an instrument. Each message is a clause that starts in lower case."""


class DeviceError(RuntimeError):
    """The instrument failed, and the command in hand may have run in full, in part or not."""


class NotRunError(DeviceError):
    """The command in hand certainly did nothing."""
