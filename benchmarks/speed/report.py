"""Printing each figure as soon as it is known, and holding figures against targets."""

import os
import platform
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from time import perf_counter

import psutil


class Figure(Enum):
    WORDS_IMPORTED = "import until searchable by words", "s"
    EMBEDDED = "import until embedded", "s"
    IMPORT_OF_A_NOTE = "import, per note", "ms"
    START = "start to tool list", "s"
    SEARCH = "search p50", "ms"
    SEARCH_P95 = "search p95", "ms"
    MEMORY = "memory after the searches", "MB"
    READ = "read p50", "ms"
    WRITE = "write p50", "ms"
    NO_OP = "no-op call p50", "ms"

    def __init__(self, label: str, unit: str) -> None:
        self.label = label
        self.unit = unit


def show(label: str, text: str) -> None:
    print(f"  {label:<40} {text}", flush=True)


def remark(text: str) -> None:
    print(f"  ({text})", flush=True)


def show_at_most(label: str, value: float, limit: float, unit: str = "×") -> None:
    show(label, f"{value:,.2f}{unit}, target at most {limit:g}{unit}: {'met' if value <= limit else 'MISSED'}")


@dataclass
class Results:
    values: dict[Figure, float] = field(default_factory=dict)
    lower_bounds: set[Figure] = field(default_factory=set)

    def record(self, figure: Figure, value: float, *, is_lower_bound: bool = False) -> None:
        self.values[figure] = value
        if is_lower_bound:
            self.lower_bounds.add(figure)
        show(figure.label, f"{'more than ' if is_lower_bound else ''}{value:,.2f} {figure.unit}")


@dataclass
class Report:
    failures: list[str] = field(default_factory=list)
    began: float = field(default_factory=perf_counter)

    def machine(self) -> None:
        print(
            f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores,"
            f" {psutil.virtual_memory().total / 1e9:.0f} GB, Python {platform.python_version()},"
            f" load {psutil.getloadavg()[0]:.1f}",
            flush=True,
        )

    @contextmanager
    def section(self, title: str) -> Iterator[Results]:
        """A failure ends only its section: the others take too long to be lost with it."""
        minutes, seconds = divmod(int(perf_counter() - self.began), 60)
        print(f"\n[{minutes}:{seconds:02}] {title}", flush=True)
        try:
            yield Results()
        except Exception:
            traceback.print_exc()
            self.failures.append(title)
