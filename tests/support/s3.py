"""A throwaway S3-compatible server on loopback."""

import os
from contextlib import contextmanager
from dataclasses import dataclass
from unittest import mock

import s3fs
from moto.server import ThreadedMotoServer

from tests.support.postgres import free_port


@dataclass
class S3:
    server: ThreadedMotoServer
    endpoint: str

    def filesystem(self):
        return s3fs.S3FileSystem(endpoint_url=self.endpoint, skip_instance_cache=True)

    def create_bucket(self, name):
        """Returns its s3:// address. Buckets last as long as the process, so give each its own name."""
        self.filesystem().mkdir(name)
        return f"s3://{name}"

    def stop(self):
        self.server.stop()


@contextmanager
def s3_server():
    """While it lasts, every s3:// path of this process and its children leads to the server."""
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy-key",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "1",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    s3 = S3(ThreadedMotoServer("127.0.0.1", port, verbose=False), endpoint)
    with mock.patch.dict(os.environ, environment, clear=True):
        s3.server.start()
        # fsspec reuses clients, which remember their endpoint.
        s3fs.S3FileSystem.clear_instance_cache()
        try:
            yield s3
        finally:
            s3fs.S3FileSystem.clear_instance_cache()
            s3.stop()
