"""Real remote stores on loopback, and a relay that can break their answers."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

from harness import wait_for

HOST = "127.0.0.1"
SEARCH = f"{os.environ['PATH']}:/usr/sbin"


def free_port():
    with socket.create_server((HOST, 0)) as held:
        return held.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def make_certificate(folder, name=f"IP:{HOST}"):
    """One that signs itself. Its key is the file `key` beside it."""
    request = "openssl req -x509 -nodes -newkey ed25519 -subj /CN=test -keyout key -out cert"
    argv = [*request.split(), "-addext", f"subjectAltName={name}"]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    return folder / "cert"


class Server:
    def __init__(self):
        self.dir = Path(tempfile.mkdtemp(prefix="kc-store-"))
        self.port = free_port()
        self.env = {}

    def launch(self, program, *arguments):
        path = shutil.which(program, path=SEARCH)
        assert path, f"{program} is not installed"
        with (self.dir / "log").open("a") as log:
            argv = [path, *map(str, arguments)]
            self.process = subprocess.Popen(argv, cwd=self.dir, stdout=log, stderr=log, env={})
        wait_for(lambda: listens(self.port) or self.process.poll() is not None, program)
        assert self.process.poll() is None, (self.dir / "log").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.dir)


class Folder:
    """A shared folder. Its name needs percent-encoding."""

    def __init__(self, mode=0o700):
        self.dir = Path(tempfile.mkdtemp(prefix="kc-store-"))
        self.dir.chmod(0o755)
        self.path = self.dir / "team's kernels"
        self.path.mkdir()
        self.path.chmod(mode)
        self.url, self.env = self.path.as_uri(), {}

    def files(self, pattern="*"):
        return sorted(self.path.glob(f"*/{pattern}"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.dir)


class Redis(Server):
    def __init__(self, *flags, tls=False, clients=None):
        """With `clients`, a client must show that certificate."""
        super().__init__()
        self.flags = ["--bind", HOST, "--save", "", "--port", 0 if tls else self.port, *flags]
        self.url = f"{'rediss' if tls else 'redis'}://{HOST}:{self.port}"
        if tls:
            self.ca = make_certificate(self.dir)
            self.flags += ["--tls-port", self.port]
            self.flags += (
                ["--tls-ca-cert-file", clients] if clients else ["--tls-auth-clients", "no"]
            )
            self.flags += ["--tls-cert-file", "cert", "--tls-key-file", "key"]
        self.start()

    def start(self):
        self.launch("redis-server", *self.flags)

    def call(self, *words):
        argv = ["redis-cli", "-h", HOST, "-p", *map(str, (self.port, *words))]
        return subprocess.run(argv, check=True, capture_output=True, text=True).stdout.strip()


class Nginx(Server):
    """`objects` is the folder that it serves. `rules` go in its location, `variables` above."""

    def __init__(self, rules="", variables=""):
        super().__init__()
        self.objects = self.dir / "root" / "cache"
        self.objects.mkdir(parents=True)
        self.url = f"http://{HOST}:{self.port}/cache"
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.dir / "conf").write_text(f"""
            daemon off; master_process off; pid pid; events {{ worker_connections 4096; }}
            http {{
                {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                access_log access; {variables}
                server {{
                    listen {HOST}:{self.port} backlog=4096; root root; client_max_body_size 5m;
                    location / {{ dav_methods PUT DELETE; {rules} }}
                }}
            }}""")
        self.launch("nginx", "-p", self.dir, "-c", "conf", "-e", "stderr")

    def requests(self):
        return (self.dir / "access").read_text().splitlines()


class S3(Server):
    """Moto, which checks each request's SigV4 signature with botocore, the signer of AWS's SDK."""

    def __init__(self):
        super().__init__()
        self.launch(sys.executable, "-m", "moto.server", "-H", HOST, "-p", self.port)
        self.url = "s3://kernels/some/prefix"
        self.endpoint = f"http://{HOST}:{self.port}"
        everything = {"Effect": "Allow", "Action": "s3:*", "Resource": "*"}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [everything]})
        self._iam("CreateUser")
        self._iam("PutUserPolicy", PolicyName="s3", PolicyDocument=policy)
        login = ElementTree.fromstring(self._iam("CreateAccessKey"))
        self._ask("s3", "/kernels", "-X", "PUT")
        # The number of further requests that Moto takes unchecked.
        self._ask("s3", "/moto-api/reset-auth", "-H", "Content-Type: text/plain", "-d", "0")
        self.env = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": login.findtext(".//{*}AccessKeyId"),
            "AWS_SECRET_ACCESS_KEY": login.findtext(".//{*}SecretAccessKey"),
        }

    def _iam(self, action, **fields):
        fields |= {"Action": action, "Version": "2010-05-08", "UserName": "test"}
        return self._ask("iam", "/", "-d", urlencode(fields))

    def _ask(self, service, path, *flags):
        """Moto tells its services apart by the scope of the signature."""
        signed = ["--aws-sigv4", f"aws:amz:us-east-1:{service}", "-u", "set:up"]
        argv = ["curl", "-sSf", "--noproxy", "*", *signed, *flags, self.endpoint + path]
        return subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout


class Relay:
    """Passes connections on. When `budget` bytes have crossed it, it calls `then`, which may kill
    or stop the server, and passes nothing more."""

    def __init__(self, server, budget, then):
        self.server, self.budget, self.then = server, budget, then
        self.listener = socket.create_server((HOST, 0))
        self.url = server.url.replace(f":{server.port}", f":{self.listener.getsockname()[1]}")
        self.env, self.sockets = {}, [self.listener]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while near := self.listener.accept()[0]:
                self.sockets.append(near)
                self.sockets.append(far := socket.create_connection((HOST, self.server.port)))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(16384):
                if self.budget > 0:
                    sink.sendall(data)
                    self.budget -= len(data)
                    if self.budget <= 0:
                        self.then()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for end in self.sockets:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()
