import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import tensorflow_datasets as tfds

from gzsl_keras.errors import InputError
from tests.commands import ROOT, wait_for
from tests.full_disk import files_limited_to
from tfds_builders import mat_builder
from tfds_builders.downloads import OfficialFile, download
from tfds_builders.loading import load_benchmark

DOWNLOAD = """
import pathlib, sys
from tfds_builders.downloads import OfficialFile, download
download(OfficialFile("xlsa17.zip", sys.argv[1]), pathlib.Path(sys.argv[2]))
"""


@pytest.fixture
def server(archives, monkeypatch, no_official_downloads):
    """Serves `archives` on loopback, in place of every official address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.path)
            path = archives / self.path.lstrip("/")
            if not path.exists():
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Length", str(path.stat().st_size))
            self.end_headers()
            self.wfile.write(path.read_bytes()[: self.server.cut])
            self.server.may_end.wait(60)

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.cut, server.may_end = [], None, threading.Event()
        server.may_end.set()
        server.url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(
            mat_builder,
            "download",
            lambda file, folder: download(replace(file, base_url=server.url), folder),
        )
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_each_archive_is_downloaded_once_with_progress_on_stderr(server, capsys):
    assert load_benchmark("awa2").origin.official
    assert len(load_benchmark("awa2/standard").test) == 3
    assert server.requests == ["/xlsa17.zip", "/standard_split.zip"]
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "xlsa17.zip: 100%" in printed.err


def test_plain_tfds_load_downloads_and_knows_the_width(server):
    features, _ = tfds.load("gzsl_awa2", split="train", as_supervised=True).element_spec
    assert features.shape == [2048]
    assert server.requests == ["/xlsa17.zip"]


def test_a_failed_download_says_what_to_get_and_how_to_pass_it(server):
    with pytest.raises(InputError, match=r"404.*get cvpr18xian\.zip.*--source"):
        load_benchmark("flo")


def test_a_broken_download_is_not_kept(server, data_dir):
    server.cut = 5000
    with pytest.raises(InputError, match="ended after 5000 of"):
        load_benchmark("awa2")
    assert not [path for path in data_dir.rglob("*.zip") if path.is_file()]
    server.cut = None
    assert len(load_benchmark("awa2").test) == 4


def test_what_a_killed_download_left_is_removed_and_not_used(server, data_dir):
    server.cut = 100_000
    server.may_end.clear()
    folder = data_dir / "downloads/gzsl"
    process = subprocess.Popen(
        [sys.executable, "-c", DOWNLOAD, server.url, folder], cwd=ROOT, stderr=subprocess.PIPE
    )
    wait_for(folder, "*/.partial-*/xlsa17.zip", process)
    process.kill()
    process.communicate()
    server.cut = None
    server.may_end.set()
    assert len(load_benchmark("awa2").test) == 4
    assert server.requests == ["/xlsa17.zip"] * 2
    assert not list(folder.glob("*/.partial-*"))


def test_a_full_disk_keeps_no_part_of_a_download(server, data_dir):
    with files_limited_to(5000), pytest.raises(InputError, match=r"cannot download .*too large"):
        load_benchmark("awa2")
    assert not [path for path in data_dir.rglob("*.zip") if path.is_file()]
    assert len(load_benchmark("awa2").test) == 4


def test_a_web_page_is_not_taken_for_the_archive(server, archives):
    (archives / "xlsa17.zip").write_text("<html>Please sign in</html>")
    with pytest.raises(InputError, match="not a zip file"):
        load_benchmark("awa2")


def test_a_download_with_other_counts_is_refused(server):
    with pytest.raises(InputError, match=r"but awa1 has 50\. Delete the download"):
        load_benchmark("awa1")


def test_a_known_checksum_is_enforced(server, tmp_path):
    with pytest.raises(InputError, match="wrong SHA-256"):
        download(OfficialFile("xlsa17.zip", server.url, "0" * 64), tmp_path / "downloads")
