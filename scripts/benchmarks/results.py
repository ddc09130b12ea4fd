"""Measurements, the figures derived from them, and their JSON form."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from benchmarks.libraries import OURS

COPY = "copy"
# Its rows have a group for each batch size, whose name starts so.
FROZEN = "frozen"


@dataclass
class Row:
    name: str
    group: str
    inputs: str
    seconds: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    bytes_moved: int | None = None
    yardstick: str = COPY
    yardstick_seconds: float | None = None
    peak_bytes: dict[str, int] = field(default_factory=dict)
    # From loading a model to its first result.
    first_seconds: dict[str, float] = field(default_factory=dict)

    @property
    def fastest_peer(self) -> str | None:
        return min((name for name in self.seconds if name != OURS), key=self.seconds.get, default=None)

    @property
    def ratio(self) -> float | None:
        """The fastest peer's time over ours: above 1, mxops wins."""
        if OURS not in self.seconds or self.fastest_peer is None:
            return None
        return self.seconds[self.fastest_peer] / self.seconds[OURS]

    @property
    def gigabytes_per_second(self) -> float | None:
        if OURS not in self.seconds or self.bytes_moved is None:
            return None
        return self.bytes_moved / self.seconds[OURS] / 1e9

    @property
    def times_yardstick(self) -> float | None:
        if OURS not in self.seconds or self.yardstick_seconds is None:
            return None
        return self.seconds[OURS] / self.yardstick_seconds


@dataclass
class Run:
    machine: str
    versions: dict[str, str]  # of the libraries timed
    threads: int
    dtype: str
    scale: str
    rows: list[Row] = field(default_factory=list)

    @property
    def frozen_groups(self) -> list[str]:
        return list(dict.fromkeys(row.group for row in self.rows if row.group.startswith(FROZEN)))

    def compared_rows(self, group: str) -> list[Row]:
        return [row for row in self.rows if row.group == group and row.ratio is not None]

    def geometric_mean(self, group: str) -> float | None:
        ratios = [row.ratio for row in self.compared_rows(group)]
        return statistics.geometric_mean(ratios) if ratios else None

    def lowest_row(self, group: str) -> Row | None:
        return min(self.compared_rows(group), key=lambda row: row.ratio, default=None)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Run":
        fields = json.loads(path.read_text(encoding="utf-8"))
        return cls(**{**fields, "rows": [Row(**row) for row in fields["rows"]]})
