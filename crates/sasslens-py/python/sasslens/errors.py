"""What sasslens raises and warns of. Each text names the input and the cause."""


class Error(Exception):
    """The base of all the others."""


class ReadError(Error, OSError):
    """A file cannot be read."""


class InputError(Error, ValueError):
    """An input is damaged, over a limit, or no kind of file that sasslens reads."""


class NoKernelError(Error, LookupError):
    """The inputs hold no kernel, or none that was asked for."""


class AuditError(Error):
    """A baseline or configuration is invalid, or a check could not be made. A check that fails raises nothing."""


class RebuildError(Error):
    """No ptxas was found, or no kernel could be rebuilt."""


class InputWarning(UserWarning):
    """Something about the input that limits the answer, such as a build without `-lineinfo`."""
