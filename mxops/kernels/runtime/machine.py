"""Limits that Linux publishes as files. Other systems get the defaults."""

import functools
import math
from pathlib import Path

_TYPICAL_CACHE_BYTES = 32 << 20


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


@functools.cache
def largest_cache_bytes(root: Path = Path("/")) -> int:
    files = root.glob("sys/devices/system/cpu/cpu0/cache/index*/size")
    sizes = [int(word.removesuffix("K")) << 10 for file in files for word in _words(file)]
    return max(sizes, default=_TYPICAL_CACHE_BYTES)


@functools.cache
def cpu_quota(root: Path = Path("/")) -> int | None:
    """The CPUs' worth of time that this process's control groups allow, rounded up."""
    mount = root / "sys/fs/cgroup"
    limits = []
    for entry in _words(root / "proc/self/cgroup"):
        group = Path(entry.rpartition(":")[2].lstrip("/"))
        # A limit on any ancestor binds too, and inside a container the mount itself is the group.
        for folder in (group, *group.parents):
            limits.append(_words(mount / folder / "cpu.max"))
            legacy = mount / "cpu" / folder
            limits.append(_words(legacy / "cpu.cfs_quota_us") + _words(legacy / "cpu.cfs_period_us"))
    quotas = [int(limit[0]) / int(limit[1]) for limit in limits if len(limit) == 2 and limit[0].isdigit()]
    return math.ceil(min(quotas)) if quotas else None
