"""`snakemake --logger spikebench`: progress, warnings and errors, without each job's details."""

import logging
import sys
from typing import override

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

PROGRESS_LINE_COUNT = 10
"""For a stream that is not a terminal."""
SHOWN_MESSAGES = "Nothing to be done", "Will exit after", "Terminating processes", "Unlocked"


class LogHandler(LogHandlerBase):
    """The handler that Snakemake looks up by this name."""

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._bar: tqdm | None = None
        self._line_count = 0

    @override
    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        if fields.get("event") == LogEvent.RUN_INFO and "total" in fields.get("stats", ()):
            self._show_progress(0, fields["stats"]["total"])
        elif fields.get("event") == LogEvent.PROGRESS:
            self._show_progress(fields["done"], fields["total"])
        elif record.levelno >= logging.WARNING or str(record.msg).startswith(SHOWN_MESSAGES):
            tqdm.write(self.format(record), file=sys.stderr)

    @override
    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        super().close()

    def _show_progress(self, done_count: int, total: int) -> None:
        if sys.stderr.isatty():
            if self._bar is None:
                self._bar = tqdm(bar_format="{n} of {total} jobs |{bar}| {elapsed}", total=total)
            self._bar.total, self._bar.n = total, done_count
            self._bar.refresh()
            if done_count == total:
                self._bar.close()
        elif (line_count := 1 + PROGRESS_LINE_COUNT * done_count // total) > self._line_count:
            self._line_count = line_count
            print(f"{done_count} of {total} jobs done", file=sys.stderr)
