"""Redis, MinIO and nginx, each started on loopback by the tests that need it."""

import datetime
import ipaddress
import os
import random
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

import boto3
import pytest
import redis
from botocore.exceptions import BotoCoreError, ClientError
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.serving import wait_for

# With these, boto3 looks nowhere else for credentials.
AWS = {
    "AWS_ACCESS_KEY_ID": "tests",
    "AWS_SECRET_ACCESS_KEY": "only-for-these-tests",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


def free_port():
    """Below the range that outgoing connections draw on, so that a service can restart on it."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def program(*names):
    search = os.environ["PATH"] + os.pathsep + "/usr/sbin"
    found = next(filter(None, (shutil.which(name, path=search) for name in names)), None)
    return found or pytest.skip(f"needs {names[0]} on PATH")


class Service:
    """A process that listens on a port of 127.0.0.1, and can be killed and started again."""

    def __init__(self, directory, port, command, environment=()):
        directory.mkdir(parents=True, exist_ok=True)
        self.directory, self.port, self.log = directory, port, directory / "output.log"
        self._command, self._environment = list(map(str, command)), dict(environment)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.kill()

    def start(self):
        with self.log.open("ab") as output:
            environment = os.environ | self._environment
            self.process = subprocess.Popen(self._command, env=environment, stdout=output, stderr=output)
        wait_for(lambda: self.process.poll() is not None or self.ready())
        assert self.process.poll() is None, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def ready(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class Redis(Service):
    def __init__(self, directory, *options, password=None):
        port = free_port()
        command = [program("redis-server", "valkey-server"), "--bind", "127.0.0.1", "--port", port, "--dir", directory]
        command += ["--save", "", "--appendonly", "yes", "--appendfsync", "always", "--requirepass", password or ""]
        super().__init__(directory, port, [*command, *options])
        self.client = redis.Redis("127.0.0.1", port, password=password, decode_responses=True, retry=None)

    def ready(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()

    def new_url(self):
        """An empty ledger."""
        return f"redis://127.0.0.1:{self.port}?prefix={secrets.token_hex(4)}"

    def lasting_keys(self, url):
        """The keys of that ledger that Redis will not expire by itself."""
        keys = self.client.keys(url.rpartition("=")[2] + ":*")
        return {key.partition(":")[2] for key in keys if self.client.ttl(key) == -1}


class Minio(Service):
    def __init__(self, directory):
        port = free_port()
        command = [program("minio"), "server", directory / "data", "--quiet", "--address", f"127.0.0.1:{port}"]
        environment = {
            "MINIO_ROOT_USER": AWS["AWS_ACCESS_KEY_ID"],
            "MINIO_ROOT_PASSWORD": AWS["AWS_SECRET_ACCESS_KEY"],
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "HOME": str(directory),
        }
        super().__init__(directory, port, command, environment)
        self.endpoint = f"http://127.0.0.1:{port}"
        self.client = boto3.Session().client("s3", endpoint_url=self.endpoint)

    def ready(self):
        with suppress(BotoCoreError, ClientError):
            return super().ready() and self.client.list_buckets()

    def new_bucket(self):
        return Bucket(self)


class Bucket:
    def __init__(self, minio):
        self.name, self._minio = f"bucket-{secrets.token_hex(4)}", minio
        minio.client.create_bucket(Bucket=self.name)

    def url(self, **options):
        return f"s3://{self.name}/staged?{urlencode({'endpoint': self._minio.endpoint, **options})}"

    def contents(self):
        """The keys of its objects, and of its unfinished multipart uploads."""
        objects = self._minio.client.list_objects_v2(Bucket=self.name).get("Contents", [])
        uploads = self._minio.client.list_multipart_uploads(Bucket=self.name).get("Uploads", [])
        return sorted(each["Key"] for each in objects + uploads)


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as service:
        yield service


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with aws_environment(), Minio(tmp_path_factory.mktemp("minio")) as service:
        yield service


@pytest.fixture
def bucket(minio):
    return minio.new_bucket()


@contextmanager
def aws_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in AWS.items():
            patch.setenv(name, value)
        yield


def nginx(directory, port, http):
    """`http` is the body of its http block. One process, so that its round-robin is exact."""
    directory.mkdir(exist_ok=True)
    scratch = "".join(f"{name}_temp_path {directory};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = f"daemon off; master_process off; pid {directory}/pid; events {{ worker_connections 4096; }}"
    (directory / "nginx.conf").write_text(f"{main}\nhttp {{ access_log off; {scratch}\n{http}\n}}")
    return Service(directory, port, [program("nginx"), "-e", "stderr", "-p", directory, "-c", "nginx.conf"])


def certificate(directory):
    """A self-signed certificate for 127.0.0.1, and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=tests"), datetime.timedelta(days=1)
    draft = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem, paths = serialization.Encoding.PEM, (directory / "certificate.pem", directory / "key.pem")
    paths[0].write_bytes(draft.add_extension(names, critical=False).sign(key, hashes.SHA256()).public_bytes(pem))
    paths[1].write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    return paths
