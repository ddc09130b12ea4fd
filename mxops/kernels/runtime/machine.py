"""Limits that Linux publishes as files. Other systems get the defaults."""

import functools
import glob
import math

_TYPICAL_CACHE_BYTES = 32 << 20
_FORKED_WITHOUT_EXEC = 0x40


def _words(path: str) -> list[str]:
    try:
        with open(path, errors="replace") as file:
            return file.read().split()
    except OSError:
        return []


@functools.cache
def largest_cache_bytes(root: str = "") -> int:
    files = glob.glob(f"{root}/sys/devices/system/cpu/cpu0/cache/index*/size")
    sizes = [int(word.removesuffix("K")) << 10 for file in files for word in _words(file)]
    return max(sizes, default=_TYPICAL_CACHE_BYTES)


@functools.cache
def cpu_quota(root: str = "") -> int | None:
    """The CPUs' worth of time that this process's control groups allow, rounded up."""
    mount = f"{root}/sys/fs/cgroup"
    limits = []
    for entry in _words(f"{root}/proc/self/cgroup"):
        group = entry.rpartition(":")[2].strip("/").split("/")
        # A limit on any ancestor binds too, and inside a container the mount itself is the group.
        for folder in ("/".join(group[:depth]) for depth in range(len(group) + 1)):
            limits.append(_words(f"{mount}/{folder}/cpu.max"))
            legacy = f"{mount}/cpu/{folder}"
            limits.append(_words(f"{legacy}/cpu.cfs_quota_us") + _words(f"{legacy}/cpu.cfs_period_us"))
    quotas = [int(limit[0]) / int(limit[1]) for limit in limits if len(limit) == 2 and limit[0].isdigit()]
    return math.ceil(min(quotas)) if quotas else None


def inherits_gnu_openmp() -> bool:
    """Whether this process is a fork, with no new program since, that already has GNU's OpenMP loaded."""
    # The flags are the seventh field after the program's name, which is in brackets and may hold spaces.
    fields = " ".join(_words("/proc/self/stat")).rpartition(")")[2].split()
    is_fork = len(fields) > 6 and int(fields[6]) & _FORKED_WITHOUT_EXEC
    return bool(is_fork) and any("/libgomp" in word for word in _words("/proc/self/maps"))
