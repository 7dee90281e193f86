"""Tests that a download is complete or absent, with or without a checksum."""

import gzip
import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import override

import pytest
import tenacity

from spikebench.config.datasets import Download, Fetching
from spikebench.core.errors import InputError, ToolError
from spikebench.datasets import downloads
from tests.helpers import run_workflow

CONTENT = b"gene\tcount\n" * 5000
COMPRESSED = gzip.compress(CONTENT)


def build_response(body, status=200, **headers):
    return status, {"Content-Length": len(body)} | headers, body


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Return a function that downloads from a loopback server with scripted responses."""
    pending_responses = []

    class Handler(BaseHTTPRequestHandler):
        @override
        def do_GET(self):
            status, headers, body = pending_responses.pop(0)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def run(name, *responses, sha256=None):
        pending_responses[:] = responses
        download = Download(url=f"http://127.0.0.1:{server.server_port}/{name}", sha256=sha256)
        downloads.fetch_file(name, download, Fetching(folder=tmp_path, retries=1))
        return (tmp_path / name).read_bytes()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "RETRY_BACKOFF", tenacity.wait_none())
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield run
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "invalid_response", "message"),
    [
        ("t.tsv", build_response(b""), "empty"),
        ("t.tsv", build_response(b"\n<!DOCTYPE html><title>Sign in</title>"), "a web page"),
        (
            "t.tsv",
            build_response(CONTENT[:99], **{"Content-Length": len(CONTENT)}),
            "99 bytes read",
        ),
        ("t.tsv", build_response(b"busy", 503), "503"),
        ("t.gz", (200, {}, COMPRESSED[:-9]), "not a complete gzip file"),
        ("t.gz", build_response(b"Too many users"), "not a complete gzip file"),
    ],
)
def test_invalid_response_is_retried_and_discarded(
    tmp_path, fetch, name, invalid_response, message
):
    with pytest.raises(ToolError, match=f"{name}: .*{message}"):
        fetch(name, invalid_response, invalid_response)
    assert not list(tmp_path.iterdir())
    content = COMPRESSED if name == "t.gz" else CONTENT
    assert fetch(name, invalid_response, build_response(content)) == content


def test_status_404_is_not_retried(fetch):
    with pytest.raises(ToolError, match="404"):
        fetch("t.tsv", build_response(b"", 404), build_response(CONTENT))


def test_file_suffix_determines_content_decoding(fetch):
    encoded = build_response(COMPRESSED, **{"Content-Encoding": "gzip"})
    assert (fetch("t.gz", encoded), fetch("t.tsv", encoded)) == (COMPRESSED, CONTENT)


def test_download_is_verified_against_sha256(fetch):
    with pytest.raises(ToolError, match="its SHA-256 is"):
        fetch("t.tsv", build_response(CONTENT), build_response(CONTENT), sha256="a" * 64)
    assert (
        fetch("t.tsv", build_response(CONTENT), sha256=hashlib.sha256(CONTENT).hexdigest())
        == CONTENT
    )


@pytest.mark.parametrize(("name", "error"), [("t.tsv", InputError), ("t.tsv.gz", ToolError)])
def test_truncated_mirror_file_is_rejected(tmp_path, name, error):
    (tmp_path / "t.tsv.gz").write_bytes(COMPRESSED[:50])
    fetching = Fetching(folder=tmp_path / "downloads", mirror=tmp_path)
    with pytest.raises(error, match=r"t\.tsv\.gz: .*ended before"):
        downloads.fetch_file(name, Download(url="http://127.0.0.1/unused"), fetching)
    assert not list(fetching.folder.iterdir())


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
def test_full_disk_raises_os_error(tmp_path):
    (tmp_path / "full.gz").write_bytes(COMPRESSED)
    fetching = Fetching(folder="/dev", mirror=tmp_path)
    with pytest.raises(OSError, match="No space left"):
        downloads.fetch_file("full", Download(url="http://127.0.0.1/unused"), fetching)


def test_existing_download_is_verified_against_changed_sha256(tmp_path):
    (path := tmp_path / "counts.tsv").write_bytes(CONTENT)
    actual = hashlib.sha256(CONTENT).hexdigest()

    def verify(sha256):
        download = Download(url="http://127.0.0.1/counts.tsv", sha256=sha256)
        downloads.verify_existing_downloads({path: download, tmp_path / "missing": download})

    verify(None)
    verify(actual.upper())
    with pytest.raises(InputError, match=f"counts.tsv: .*{actual}.*{'ab' * 32}"):
        verify("ab" * 32)
    assert path.read_bytes() == CONTENT


def test_workflow_rejects_existing_download_with_another_sha256(tmp_path):
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads/counts.tsv").write_bytes(CONTENT)
    download = {"url": "http://127.0.0.1/counts.tsv", "sha256": "ab" * 32}
    config = {"downloads": {"counts.tsv": download}}
    output = run_workflow(tmp_path, config, "fetch", succeeds=False, cores=1)
    assert hashlib.sha256(CONTENT).hexdigest() in output
