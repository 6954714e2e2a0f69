"""A package index on this machine, with tiny wheels, for the installer to use in place of the real ones."""

import hashlib
import io
import random
import shutil
import threading
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from splatsmith.addon.jobs import plans, runtime


def wheel(name, version="1+cpu", tag="py3-none-any", needs=(), code="", padding=0):
    """Its file's name and content."""
    info, content = f"{name}-{version}.dist-info", io.BytesIO()
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}", *(f"Requires-Dist: {n}" for n in needs)]
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(f"{name}.py", code)
        archive.writestr(f"{name}.padding", random.Random(0).randbytes(padding))
        archive.writestr(f"{info}/METADATA", "\n".join(metadata) + "\n")
        archive.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        archive.writestr(f"{info}/RECORD", "")
    return {f"{name}-{version}-{tag}.whl": content.getvalue()}


class Index(ThreadingHTTPServer):
    """It lists no sizes, like PyTorch's. As a proxy it refuses everything, so that no request leaves the machine."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.wheels = wheel("tiny", needs=["tinier"], padding=3_000_000) | wheel("tinier")
        self.send = lambda stream, content: stream.write(content)  # a test's way to spoil a download
        self.resumes = True
        self.starts = []  # the offsets that downloads asked for
        self.url = f"http://127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name, wheels = self.path.strip("/").replace("%2B", "+"), self.server.wheels
        if name in wheels:
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            self.server.starts.append(start)
            start *= self.server.resumes
            self._begin(206 if start else 200, len(wheels[name]) - start)
            with suppress(ConnectionError):
                # Only the installer's own downloads are spoilt, not uv's reading of the metadata.
                is_ours = self.headers["User-Agent"] == "Splatsmith"
                self.server.send(self.wfile, wheels[name][start:]) if is_ours else self.wfile.write(wheels[name])
            return
        links = [
            f'<a href="/{file}#sha256={hashlib.sha256(content).hexdigest()}">{file}</a>'
            for file, content in wheels.items()
            if file.startswith(name.replace("-", "_") + "-")
        ]
        page = "".join(links).encode()
        self._begin(200 if links else 404, len(page))
        self.wfile.write(page)

    def do_HEAD(self):
        self._begin(200, 0)

    def _begin(self, status, size):
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(size))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def tiny_runtime(monkeypatch, home):
    """Makes the runtime two small wheels, which this interpreter lacks, on a machine without a card."""
    with Index() as index:
        threading.Thread(target=index.serve_forever, args=(0.01,), daemon=True).start()
        variables = {"SPLATSMITH_HOME": home, "UV_DEFAULT_INDEX": index.url, "UV_HTTP_RETRIES": 0, "UV_NO_CONFIG": 1}
        for name, value in {"https_proxy": index.url, "no_proxy": "127.0.0.1"}.items():
            variables |= {name: value, name.upper(): value}
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        for name in ("SPLATSMITH_PYTHON", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(plans, "find_card", lambda: None)
        monkeypatch.setattr(runtime, "requirements", lambda: ["tiny"])
        monkeypatch.setattr(runtime, "TRAINING_MODULES", ["tiny"])
        usage = shutil.disk_usage(home.parent)._replace(free=10**10)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
        yield index
        index.shutdown()
