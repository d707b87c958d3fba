"""A stand-in for PyTorch's FileBaton that a killed build cannot leave locked.

FileBaton is a file whose existence is the lock, and its holder keeps that file open. This class
uses the same file, so that it excludes a PyTorch without kerncache too. A waiter takes the lock
over once the holder is known to be dead.
"""

import contextlib
import errno
import fcntl
import os
import signal
import threading
import time

from .._fallback import log
from ._process_limit import programs_in

_POLL_SECONDS = 0.1
_CHECK_SECONDS = 0.5
_WARN_SECONDS = 60.0
_HEARTBEAT_SECONDS = 2.0
_SILENCE_SECONDS = 30.0  # without a heartbeat from another host
_CLOSED_SECONDS = 5.0  # in which nobody has had a plain PyTorch's lock open
_IDLE_SECONDS = 3600.0  # without a change in the folder, where nothing better is known

_SIGNATURE = b"kerncache "
_LOCAL_FILESYSTEMS = ("btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs")


def _this_host() -> bytes:
    """The text of a lock from this kernel, which all of a host's containers share."""
    try:
        with open("/proc/sys/kernel/random/boot_id", "rb") as file:
            return _SIGNATURE + file.read()
    except OSError:
        return _SIGNATURE + os.urandom(16).hex().encode()


def _is_local(fd: int) -> bool:
    with open(f"/proc/self/fdinfo/{fd}") as file:
        mount = next((line.split()[1] for line in file if line.startswith("mnt_id:")), "")
    with open("/proc/self/mountinfo", errors="replace") as file:
        line = next((line for line in file if line.startswith(f"{mount} ")), "")
    return line.partition(" - ")[2].partition(" ")[0] in _LOCAL_FILESYSTEMS


def _is_open_elsewhere(fd: int) -> bool | None:
    """None if that is unknown. The kernel grants a write lease only to a file's sole user."""
    try:
        if not _is_local(fd):
            return None
        fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGURG)  # SIGIO would kill this process
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return True if error.errno == errno.EAGAIN else None
    return False


def _try_flock(fd: int) -> bool:
    """False if another process holds it. A filesystem without locks refuses nobody."""
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno != errno.EWOULDBLOCK
    return True


def _seconds_since_change(folder: str) -> float:
    with os.scandir(folder) as items:
        return time.time() - max(item.stat(follow_symlinks=False).st_mtime for item in items)


class Baton:
    """FileBaton as `cpp_extension` uses it, but try_acquire() does the waiting."""

    def __init__(self, lock_file_path: str, *args: object, **kwargs: object) -> None:
        self.lock_file_path = lock_file_path
        self.fd: int | None = None
        self._folder = os.path.dirname(os.path.abspath(lock_file_path))
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, name="kerncache-lock", daemon=True)
        self._seen = (0, 0)  # the inode and mtime of another's lock
        self._seen_since = 0.0

    def try_acquire(self) -> bool:
        """False once another process has finished the build. True if this one must build."""
        with contextlib.suppress(FileExistsError):
            self._create(self.lock_file_path)
            return True
        started = next_check = time.monotonic()
        warned = False
        while os.path.exists(self.lock_file_path):
            if time.monotonic() >= next_check:
                with contextlib.suppress(OSError):  # most likely, the lock has just been released
                    if self._take_over():
                        return True
                # Waiters that looked in step would each find the file open in the other.
                next_check = time.monotonic() + _CHECK_SECONDS * (1 + os.urandom(1)[0] / 256)
            if not warned and time.monotonic() - started > _WARN_SECONDS:
                warned = True
                log.warning("kerncache: waiting for the build that holds %s", self.lock_file_path)
            time.sleep(_POLL_SECONDS)
        return False

    def wait(self) -> None:
        """try_acquire() has waited."""

    def release(self) -> None:
        self._released.set()
        if self._heartbeat.is_alive():
            self._heartbeat.join()
        if self.fd is not None:
            if self._is_the_lock(self.fd):
                os.unlink(self.lock_file_path)
            os.close(self.fd)
            self.fd = None

    def _create(self, path: str) -> None:
        self.fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
        # After a failure here the file stays empty, and counts as a plain PyTorch's.
        with contextlib.suppress(OSError, RuntimeError):
            self._heartbeat.start()
            fcntl.flock(self.fd, fcntl.LOCK_EX)
            os.write(self.fd, _this_host())

    def _beat(self) -> None:
        while not self._released.wait(_HEARTBEAT_SECONDS) and self.fd is not None:
            with contextlib.suppress(OSError):
                os.utime(self.fd)

    def _is_the_lock(self, fd: int) -> bool:
        try:
            return os.path.samestat(os.fstat(fd), os.stat(self.lock_file_path))
        except FileNotFoundError:
            return False

    def _take_over(self) -> bool:
        writable = os.access(self.lock_file_path, os.W_OK)  # NFS wants that for flock()
        fd = os.open(self.lock_file_path, os.O_RDWR if writable else os.O_RDONLY)
        try:
            # The flock() is a live holder's, and also keeps two waiters from both taking over.
            if not _try_flock(fd) or not self._holder_is_dead(fd):
                return False
            # ninja goes on when only the Python above it is killed.
            if b"ninja" in programs_in(self._folder) or not self._is_the_lock(fd):
                return False
            # The path never vanishes, or the other waiters would load a module that is not built.
            temporary = f"{self.lock_file_path}.{os.urandom(8).hex()}"
            self._create(temporary)
            os.replace(temporary, self.lock_file_path)
            return True
        finally:
            os.close(fd)

    def _holder_is_dead(self, fd: int) -> bool:
        """Times are taken by this host's clock alone, while the lock stays as it is."""
        status = os.fstat(fd)
        holder = os.read(fd, 256)
        is_open = None if holder.startswith(_SIGNATURE) else _is_open_elsewhere(fd)
        if is_open or self._seen != (status.st_ino, status.st_mtime_ns):
            self._seen, self._seen_since = (status.st_ino, status.st_mtime_ns), time.monotonic()
        unchanged = time.monotonic() - self._seen_since
        if holder.startswith(_SIGNATURE):
            return holder == _this_host() or unchanged > _SILENCE_SECONDS
        if is_open is None:
            return _seconds_since_change(self._folder) > _IDLE_SECONDS
        return unchanged > _CLOSED_SECONDS
