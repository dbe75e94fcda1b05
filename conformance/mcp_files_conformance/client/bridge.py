"""The scripted server's stdio face: `python bridge.py URL` carries each line of its input there and back.

It is run by its path and uses the standard library alone, because every stdio case starts it anew.
"""

import sys
from collections.abc import Iterable
from contextlib import closing
from http.client import HTTPConnection
from typing import BinaryIO
from urllib.parse import urlsplit


def relay(url: str, lines: Iterable[bytes], answers: BinaryIO) -> None:
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc)) as connection:
        for line in lines:
            connection.request("POST", address.path, line)
            if answer := connection.getresponse().read():
                answers.write(answer + b"\n")
                answers.flush()


if __name__ == "__main__":
    relay(sys.argv[1], sys.stdin.buffer, sys.stdout.buffer)
