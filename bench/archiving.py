"""The archive's rows of the main benchmark."""

import os
import shutil
import statistics
import time

from harness import Home, Report, appender, find, require, timer, walker

# Until the archive's folders are this many seconds old, `agents` does not trust their times.
SETTLING = 2.1


def first_run(home: Home) -> tuple[float, float]:
    """Seconds, and the peak of memory in megabytes."""
    home.drop_archive()
    home.drop_index()
    # Or the run would wait for the disk to catch up with this, and with its yardstick.
    os.sync()
    start, peak = time.perf_counter(), home.megabytes(home.agents("archive"))
    return time.perf_counter() - start, peak


def measure(home: Home, report: Report) -> None:
    archive, packed = home.agents("archive"), home.path.with_suffix(".zst")
    zstd = timer(home, [find("zstd"), "-3", "-q", "-f", "-r", *home.data, "-o", str(packed)], os.sync)
    firsts: list[tuple[float, float]] = []

    def first() -> float:
        firsts.append(first_run(home))
        return firsts[-1][0]

    report.row("The first `archive`, empty index / `zstd -3`", "ms", 3, first, zstd, runs=3)
    size = sum(file.stat().st_size for file in home.archive.rglob("*") if file.is_file())
    report.row("Size of the archive / `zstd -3`", "MB", 2.2, lambda: size / 1e6, lambda: packed.stat().st_size / 1e6)
    packed.unlink()
    report.row(
        "Peak memory of the first `archive` / 150 MB", "MB", 1, lambda: max(peak for _, peak in firsts), lambda: 150
    )
    time.sleep(SETTLING)
    report.brief_row("`archive`, nothing changed / `find`", 3, timer(home, archive), walker(home))
    measure_without_sources(home, report)
    with appender(home) as append:

        def written() -> float:
            append()
            return home.written(archive) / 1e6

        report.row(
            "Written by `archive` after a turn is appended, index included / 1 MB", "MB", 1, written, lambda: 1, runs=5
        )
    home.drop_archive()


def measure_without_sources(home: Home, report: Report) -> None:
    bare = Home(home.path.with_name("bare"), home.binary)
    shutil.rmtree(bare.path, ignore_errors=True)
    bare.drop_cache()
    bare.archive.parent.mkdir(parents=True)
    shutil.copytree(home.path / ".config", bare.path / ".config")
    bare.archive.symlink_to(home.archive)
    are_same = all(
        [{**row, "stored": None} for row in bare.rows(*command)]
        == [{**row, "stored": None} for row in home.rows(*command)]
        for command in (["list"], ["usage", "--by", "session"], ["search", home.truth()[0]["needle"]])
    )
    if not are_same:
        require(are_same, "the archive alone gives the same answers")
    for command in ["list", "--json", "--limit", "30"], ["usage", "--json"]:
        name = f"`{' '.join(command)}`, only the archive / with the sources"
        report.brief_row(name, 1, timer(bare, bare.agents(*command)), timer(home, home.agents(*command)))


def measure_growth(large: Home, small: Home, report: Report) -> None:
    """One run, since it takes minutes, amid ten of the yardstick: the same bytes, on both sides of it, in as much time."""

    def runs(home: Home, count: int) -> list[tuple[float, float]]:
        # This fills the page cache.
        home.drop_index()
        home.run(home.agents("list", "--limit", "1"))
        return [first_run(home) for _ in range(count)]

    firsts = runs(small, 5)
    [(seconds, peak)] = runs(large, 1)
    firsts += runs(small, 5)
    large.drop_archive()
    small.drop_archive()
    # Not the median, since the one long run counts its slow moments too.
    small_seconds, small_peak = (statistics.mean(figures) for figures in zip(*firsts, strict=True))
    report.row("Ten times the corpus / once: the first `archive`", "ms", 12, lambda: seconds, lambda: small_seconds)
    report.row("Ten times the corpus / once: its peak memory", "MB", 2, lambda: peak, lambda: small_peak)
