"""An S3 in memory that can be told to refuse requests. botocore, the signer of AWS's own tools,
checks every signature. It also plays a proxy, which answers for any host and forwards nothing."""

import hashlib
import re
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from servers import HOST

AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(\w+)/\d+/([\w-]+)/s3/aws4_request, "
    r"SignedHeaders=([\w;-]+), Signature=(\w+)"
)


@dataclass
class Request:
    method: str
    host: str
    path: str
    headers: Message
    key: str | None = None
    region: str | None = None


@dataclass
class Refusal:
    status: int
    code: str
    headers: tuple[tuple[str, str], ...] = ()


def secret_of(key: str) -> str:
    return f"secret/of+{key}"


def check_signature(seen: Request, body: bytes) -> Refusal | None:
    found = AUTHORIZATION.fullmatch(seen.headers.get("Authorization", ""))
    if not found:
        return Refusal(403, "AccessDenied")
    seen.key, seen.region, names, signature = found.groups()
    must = [name.lower() for name in seen.headers if re.match("(?i)host|x-amz-|content-type", name)]
    headers = {name: seen.headers[name] for name in {*names.split(";"), *must}}
    again = AWSRequest(seen.method, f"http://{seen.host}{seen.path}", headers)
    again.context["timestamp"] = seen.headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials(seen.key, secret_of(seen.key)), "s3", seen.region)
    expected = signer.signature(
        signer.string_to_sign(again, signer.canonical_request(again)), again
    )
    if signature != expected:
        return Refusal(403, "SignatureDoesNotMatch")
    if seen.headers["x-amz-content-sha256"] != hashlib.sha256(body).hexdigest():
        return Refusal(400, "XAmzContentSHA256Mismatch")
    return None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "FakeS3"

    def do_CONNECT(self) -> None:
        self.server.tunnels.append(Request("CONNECT", self.path, "", self.headers))
        self.send_response(200)
        self.end_headers()
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.setup()

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Request(self.command, self.headers["Host"], urlsplit(self.path).path, self.headers)
        refusal = check_signature(seen, body) or self.server.refuse(seen)
        self.server.requests.append(seen)
        objects, name = self.server.objects, seen.host + seen.path
        if not refusal and self.command == "GET" and name not in objects:
            refusal = Refusal(404, "NoSuchKey")
        if refusal:
            document = f"<Error><Code>{refusal.code}</Code></Error>".encode()
            self.answer(refusal.status, document, refusal.headers)
        elif self.command == "GET":
            self.answer(200, objects[name])
        elif self.command == "PUT":
            objects[name] = body
            self.answer(200)
        else:
            objects.pop(name, None)
            self.answer(204)

    do_PUT = do_DELETE = do_GET

    def answer(
        self, status: int, body: bytes = b"", headers: tuple[tuple[str, str], ...] = ()
    ) -> None:
        self.send_response(status)
        for name, value in (*headers, ("Content-Length", str(len(body)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def finish(self) -> None:
        super().finish()
        if isinstance(self.request, ssl.SSLSocket):
            self.request.close()

    def log_message(self, *_: object) -> None:
        pass


class FakeS3(ThreadingHTTPServer):
    """It knows every key whose secret is secret_of(key)."""

    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__((HOST, 0), Handler)
        self.objects: dict[str, bytes] = {}
        self.requests: list[Request] = []
        self.tunnels: list[Request] = []
        self.refuse: Callable[[Request], Refusal | None] = lambda _: None
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.url, self.endpoint = "s3://kernels/some/prefix", f"http://{HOST}:{self.server_port}"
        self.env = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": "ENV",
            "AWS_SECRET_ACCESS_KEY": secret_of("ENV"),
        }
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def use_certificate(self, certificate: Path) -> None:
        self.tls.load_cert_chain(certificate, certificate.with_name("key"))

    def handle_error(self, *_: object) -> None:
        """A client may hang up, or refuse the certificate."""

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
