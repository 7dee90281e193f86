"""Atomic downloads, with retries and integrity checks."""

import gzip
import logging
import re
import shutil
import socket
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.request import urlretrieve

import requests
import tenacity
import urllib3

from spikebench.config.datasets import Download, Fetching
from spikebench.core.errors import InputError, ToolError
from spikebench.io.digests import hash_path
from spikebench.io.files import DISK_FULL_ERRNOS, translate_read_errors, write_atomically

log = logging.getLogger(__name__)

READ_TIMEOUT_SECONDS = 120
RETRY_BACKOFF = tenacity.wait_exponential(multiplier=5, exp_base=3, max=300)
"""Waits 5, 15, 45, ... seconds between attempts, since a busy archive needs time to recover."""
RETRYABLE_STATUS_CODES = 408, 429
HTML_PREFIX = re.compile(
    rb"(?is)\W*(<\?xml.*?>\s*)?(<!--.*?-->\s*)*<(!doctype html|html|head|body)\b"
)
BLOCK_BYTES = 2**20


class _RetryableError(ToolError):
    """A download failure that may not recur on the next attempt."""


def fetch_file(name: str, download: Download, fetching: Fetching) -> None:
    """Download the file `name` into `fetching.folder`, or copy it from `fetching.mirror` if set."""
    path = fetching.folder / name
    with write_atomically(path) as temporary_path:
        if mirror_path := fetching.find_in_mirror(name):
            decompress = mirror_path.name == f"{path.name}.gz"
            _copy_from_mirror(mirror_path, temporary_path, decompress)
            _verify_file(temporary_path, download.sha256, mirror_path)
            return
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_RetryableError),
            stop=tenacity.stop_after_attempt(fetching.retries + 1),
            wait=RETRY_BACKOFF,
            before_sleep=_log_retry,
            reraise=True,
        )
        retrying(_download_and_verify, download, temporary_path)


def verify_existing_downloads(
    downloads: Mapping[Path, Download], compute_digest: Callable[[Path], str] = hash_path
) -> None:
    """Compare each file that is already downloaded with its `sha256`, which may have changed."""
    for path, download in downloads.items():
        if not (download.sha256 and path.is_file()):
            continue
        if (actual := compute_digest(path)) != download.sha256.lower():
            raise InputError(
                f"{path}: its SHA-256 is {actual}, but the config expects {download.sha256}; "
                "correct `sha256`, or delete the file to download it again"
            )


def _copy_from_mirror(source: Path, path: Path, decompress: bool) -> None:
    if not decompress:
        shutil.copyfile(source, path)
        return
    with translate_read_errors(source), gzip.open(source) as compressed, path.open("wb") as file:
        shutil.copyfileobj(compressed, file)


def _download_and_verify(download: Download, path: Path) -> None:
    """Download to `path` once, and verify the file. A failed transfer raises `_RetryableError`."""
    log.info("fetching %s", download.url)
    try:
        _retrieve_url(download.url, path)
    except (OSError, EOFError, urllib3.exceptions.HTTPError) as error:
        if getattr(error, "errno", None) in DISK_FULL_ERRNOS:
            raise
        cause: BaseException = error
        while cause.__context__:
            cause = cause.__context__
        raise _RetryableError(f"{download.url}: the transfer failed: {cause}") from None
    _verify_file(path, download.sha256, download.url)


def _retrieve_url(url: str, path: Path) -> None:
    """Write `url` to `path`. Both libraries raise an error if the size is not the announced one."""
    if url.startswith("ftp:"):  # requests does not support FTP.
        socket.setdefaulttimeout(READ_TIMEOUT_SECONDS)
        urlretrieve(url, path)
        return
    headers = {"Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=READ_TIMEOUT_SECONDS) as response:
        if not response.ok:
            status = response.status_code
            is_retryable = status >= 500 or status in RETRYABLE_STATUS_CODES
            error_type = _RetryableError if is_retryable else ToolError
            raise error_type(f"{url}: {status} {response.reason}")
        # Some servers send a .gz file with Content-Encoding: gzip. It must stay compressed.
        response.raw.decode_content = path.suffix != ".gz"
        with path.open("wb") as file:
            shutil.copyfileobj(response.raw, file, BLOCK_BYTES)


def _log_retry(state: tenacity.RetryCallState) -> None:
    assert state.outcome
    log.warning("%s; retrying in %.0f s", state.outcome.exception(), state.upcoming_sleep)


def _verify_file(path: Path, expected_sha256: str | None, source: Path | str) -> None:
    """Check `path` against `expected_sha256` or, without a checksum, for evident corruption."""
    if expected_sha256:
        if (actual := hash_path(path)) != expected_sha256.lower():
            raise _RetryableError(f"{source}: its SHA-256 is {actual}, not {expected_sha256}")
    elif problem := _detect_corruption(path):
        raise _RetryableError(f"{source}: {problem}")


def _detect_corruption(path: Path) -> str | None:
    """Describe the defect of an empty file, an HTML page or a broken archive, or return None."""
    with path.open("rb") as file:
        prefix = file.read(4096)
    suffix = path.suffix.lower()
    if not prefix.strip():
        return "the file is empty"
    if HTML_PREFIX.match(prefix) and suffix not in (".html", ".htm"):
        return "it is a web page, not the file"
    if suffix in (".zip", ".xlsx") and not zipfile.is_zipfile(path):
        return f"it is not a complete {suffix} file"
    if suffix == ".gz" or prefix.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(path) as compressed:
                while compressed.read(BLOCK_BYTES):
                    pass
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            return f"it is not a complete gzip file: {error}"
    return None
