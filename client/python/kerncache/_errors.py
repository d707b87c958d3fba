"""The exceptions. All survive pickling, as compile workers send them to their parents."""

import subprocess


class Error(RuntimeError):
    """A request failed. `status` is the library's name for the cause, such as "limit"."""

    def __init__(self, message: str, status: str = "invalid") -> None:
        RuntimeError.__init__(self, message)
        self.status = status


class CompileError(Error, subprocess.CalledProcessError):
    """The compiler failed. `diagnostics` is what it printed, which the message includes.

    It is a CalledProcessError too, which is what Triton's own calls raise.
    """

    exit_status = 1  # the compiler's

    def __init__(self, message: str, diagnostics: str = "") -> None:
        Error.__init__(self, message, "compile")
        self.diagnostics = self.stderr = diagnostics
        self.returncode, self.cmd, self.output = 1, [], None

    def __str__(self) -> str:
        return f"{self.args[0]}\n{self.diagnostics}".rstrip()


class DaemonError(Error):
    """No daemon could be reached, started or trusted, and KERNCACHE_STRICT is set."""


class DeadlineError(Error):
    """The caller's timeout or the daemon's build timeout passed."""


class BusyError(Error):
    """Another process is producing the entry, and the caller chose not to wait."""


class MissError(Error):
    """Nothing stored matches, and a hit was required."""


BY_STATUS: dict[str, type[Error]] = {
    "daemon": DaemonError,
    "protocol": DaemonError,
    "timeout": DeadlineError,
    "busy": BusyError,
    "miss": MissError,
}
