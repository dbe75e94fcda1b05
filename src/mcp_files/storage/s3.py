"""A store in an S3 bucket. Clients write and read it by presigned targets, so bytes bypass the server.

A PUT's signature fixes the size, the digest and one write. A form cannot be limited to one write, so it
writes KEY.incoming, and the first `confirm` copies that to KEY, where nothing can replace it.
"""

import base64
import io
import logging
import math
import secrets
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, Self
from urllib.parse import parse_qsl, unquote, urlsplit

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from mcp_files.protocol.addresses import is_loopback
from mcp_files.protocol.encoding import to_base64
from mcp_files.protocol.errors import JSON
from mcp_files.protocol.multipart import FILE_FIELD
from mcp_files.protocol.names import attachment, safe_name
from mcp_files.protocol.targets import Form, Target
from mcp_files.storage.base import Blob, Store
from mcp_files.storage.threads import CHUNK_SIZE, in_thread

MIN_PART = 5 * 1024**2
MAX_VALIDITY = 7 * 24 * 3600  # of a signature
INCOMING = ".incoming"
BY_FORM = "form"  # the receipt of a form target
CHECKSUM = "x-amz-checksum-sha256"
URL_SHAPE = "s3://BUCKET/PREFIX, with the optional parameters endpoint, public_endpoint and region"


class S3Store(Store):
    """Credentials come from wherever boto3 finds them. `public_endpoint` is the address that clients can reach."""

    readable = True
    direct = True
    max_direct_size = 5 * 1024**3  # the most that one request can write

    def __init__(
        self,
        bucket: str,
        prefix: str = "",
        *,
        endpoint: str | None = None,
        public_endpoint: str | None = None,
        region: str | None = None,
    ) -> None:
        self._bucket = bucket
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        logging.getLogger("botocore.auth").addFilter(_hide_signatures)
        try:
            self._s3 = _client(endpoint, region)
            self._signer = _client(public_endpoint, region) if public_endpoint else self._s3
            problem = self._inspect()
        except (BotoCoreError, ClientError) as error:
            problem = str(error)
        if problem:
            raise ValueError(f"the S3 bucket {bucket!r} cannot be used: {problem}")
        self.https = self._signer.meta.endpoint_url.startswith("https:")

    @classmethod
    def from_url(cls, url: str) -> Self:
        if "@" in unquote(url):
            raise ValueError("an s3:// URL takes no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query))
        if not parts.netloc or not options.keys() <= {"endpoint", "public_endpoint", "region"}:
            raise ValueError(f"an S3 store is {URL_SHAPE}")
        return cls(parts.netloc, unquote(parts.path), **options)

    async def upload_target(self, blob: Blob, expires: float, form: bool) -> tuple[Target, str | None]:
        if form:
            return await in_thread(self._sign_form, blob, expires), BY_FORM
        return await in_thread(self._sign_put, blob, expires), None

    async def download_target(self, blob: Blob, expires: float) -> Target:
        overrides = {
            "ResponseContentType": blob.info.mime_type,
            "ResponseContentDisposition": attachment(safe_name(blob.info.name, blob.info.mime_type)),
            "ResponseCacheControl": "no-store, no-transform",
        }
        return Target("GET", await in_thread(self._sign, "get_object", blob, overrides, expires), expires=expires)

    async def stage(self, blob: Blob, chunks: AsyncIterator[bytes]) -> None:
        """One part at a time is in memory. `discard` removes the parts of an upload that breaks off."""
        place = self._place(blob.key)
        upload: JSON = {}
        parts: list[JSON] = []
        part, sent = io.BytesIO(), 0

        def send_part() -> None:
            if not upload:
                upload.update(place, UploadId=self._s3.create_multipart_upload(**place)["UploadId"])
            part.seek(0)
            answer = self._s3.upload_part(**upload, PartNumber=len(parts) + 1, Body=part)
            parts.append({"PartNumber": len(parts) + 1, "ETag": answer["ETag"]})

        async for chunk in chunks:
            if part.tell() >= max(MIN_PART, sent // 1000):  # parts grow, since there can be only 10,000
                sent += part.tell()
                await in_thread(send_part)
                part = io.BytesIO()
            part.write(chunk)
        if upload:
            await in_thread(send_part)
            await in_thread(partial(self._s3.complete_multipart_upload, **upload, MultipartUpload={"Parts": parts}))
        else:
            part.seek(0)
            await in_thread(partial(self._s3.put_object, **place, Body=part))

    async def confirm(self, blob: Blob) -> Blob | None:
        return await in_thread(self._confirm, blob)

    async def discard(self, blob: Blob) -> None:
        await in_thread(self._discard, blob)

    def open(self, blob: Blob) -> BinaryIO:
        get = partial(self._s3.get_object, **self._place(blob.key))
        return io.BufferedReader(_Object(get, blob.info.size or 0), CHUNK_SIZE // 16)

    def _sign_put(self, blob: Blob, expires: float) -> Target:
        fixed, headers = {"ContentLength": blob.info.size, "IfNoneMatch": "*"}, {"If-None-Match": "*"}
        if checksum := _checksum(blob):
            fixed["ChecksumSHA256"] = headers[CHECKSUM] = checksum
        return Target("PUT", self._sign("put_object", blob, fixed, expires), headers=headers, expires=expires)

    def _sign_form(self, blob: Blob, expires: float) -> Target:
        checksum = _checksum(blob)
        fields = {"x-amz-checksum-algorithm": "SHA256", CHECKSUM: checksum} if checksum else {}
        conditions: list[Any] = [["content-length-range", blob.info.size, blob.info.size]]
        conditions += [{name: value} for name, value in fields.items()]
        post = self._signer.generate_presigned_post(
            **self._place(blob.key + INCOMING), Fields=fields, Conditions=conditions, ExpiresIn=_validity(expires)
        )
        return Target("POST", post["url"], form=Form(FILE_FIELD, tuple(post["fields"].items())), expires=expires)

    def _sign(self, operation: str, blob: Blob, fixed: JSON, expires: float) -> str:
        return str(self._signer.generate_presigned_url(operation, self._place(blob.key) | fixed, _validity(expires)))

    def _confirm(self, blob: Blob) -> Blob | None:
        found = self._head(blob.key)
        if found is None and blob.receipt == BY_FORM:
            self._copy_once(blob.key)
            found = self._head(blob.key)
        if found is None:
            return None
        # Metadata counts only on our own copy, which no client can write.
        checksum = found["Metadata"].get("sha256") if blob.receipt == BY_FORM else found.get("ChecksumSHA256")
        verified = not blob.direct or checksum == _checksum(blob)
        digest = blob.info.digest if verified else None
        return replace(blob, info=replace(blob.info, size=found["ContentLength"], digest=digest))

    def _copy_once(self, key: str) -> None:
        """The copy is a multipart upload of one part, because more stores let that be conditional than CopyObject."""
        source, place = self._place(key + INCOMING), self._place(key)
        if (incoming := self._head(key + INCOMING)) is None:
            return
        metadata = {"sha256": incoming["ChecksumSHA256"]} if "ChecksumSHA256" in incoming else {}
        upload = {**place, "UploadId": self._s3.create_multipart_upload(**place, Metadata=metadata)["UploadId"]}
        try:
            part = self._s3.upload_part_copy(
                **upload, PartNumber=1, CopySource=source, CopySourceIfMatch=incoming["ETag"]
            )
            parts = [{"PartNumber": 1, "ETag": part["CopyPartResult"]["ETag"]}]
            self._s3.complete_multipart_upload(**upload, MultipartUpload={"Parts": parts}, IfNoneMatch="*")
        except ClientError as error:
            self._s3.abort_multipart_upload(**upload)
            if _status(error) not in (404, 409, 412):  # another retry's copy came first, or the form was sent again
                raise
        else:
            self._s3.delete_object(**source)

    def _discard(self, blob: Blob) -> None:
        place = self._place(blob.key)
        for upload in self._s3.list_multipart_uploads(Bucket=self._bucket, Prefix=place["Key"]).get("Uploads", []):
            self._s3.abort_multipart_upload(**place, UploadId=upload["UploadId"])
        self._s3.delete_object(**place)
        if blob.direct:
            self._s3.delete_object(**self._place(blob.key + INCOMING))

    def _head(self, key: str) -> Any:
        try:
            return self._s3.head_object(**self._place(key), ChecksumMode="ENABLED")
        except ClientError as error:
            if _status(error) == 404:
                return None
            raise

    def _place(self, key: str) -> JSON:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    def _inspect(self) -> str | None:
        """What is wrong with this bucket, if anything. One empty object tries all that the store relies on."""
        public = urlsplit(self._signer.meta.endpoint_url)
        if public.scheme != "https" and not is_loopback(public.hostname or ""):
            return "clients would be sent to it over plain http; give it an https public_endpoint"
        probe = Blob(f"probe-{secrets.token_hex(8)}")
        write = partial(self._s3.put_object, **self._place(probe.key), IfNoneMatch="*")
        if version := write().get("VersionId"):
            self._s3.delete_object(**self._place(probe.key), VersionId=version)
            return "it keeps versions, so expired files would stay in it; use a bucket without versioning"
        try:
            write()
        except ClientError as error:
            if _status(error) != 412:
                raise
        else:
            return "it ignores If-None-Match, so a client could replace a file after it was checked"
        finally:
            self._discard(probe)
        self._head(probe.key)  # without the right to list the bucket, a missing object is a 403
        return None


class _Object(io.RawIOBase):
    """An object as a file that can seek, which readers of ZIP and PDF need. Reading straight on takes one request."""

    def __init__(self, get: Callable[..., Any], size: int) -> None:
        self._get = get
        self._size = size
        self._position = 0
        self._body: Any = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("cannot seek before the start of the file")
        if position != self._position:
            self._hang_up()
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        self._body = self._body or self._get(Range=f"bytes={self._position}-")["Body"]
        data = self._body.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _hang_up(self) -> None:
        if self._body:
            self._body.close()
        self._body = None


def _client(endpoint: str | None, region: str | None) -> Any:
    config = Config(
        signature_version="s3v4",
        s3={"addressing_style": "path" if endpoint else "auto"},
        connect_timeout=5,
        read_timeout=60,
        retries={"mode": "standard", "total_max_attempts": 3},
        max_pool_connections=64,
        request_checksum_calculation="when_required",  # the default is a trailer that many stores cannot read
        response_checksum_validation="when_required",
    )
    return boto3.Session().client("s3", region_name=region, endpoint_url=endpoint, config=config)


def _checksum(blob: Blob) -> str | None:
    """S3 spells a digest in padded, standard base64."""
    return blob.info.digest and to_base64(base64.urlsafe_b64decode(blob.info.digest + "="))


def _validity(expires: float) -> int:
    return min(max(math.ceil(expires - time.time()), 1), MAX_VALIDITY)


def _status(error: Any) -> int:
    return int(error.response["ResponseMetadata"]["HTTPStatusCode"])


def _hide_signatures(record: logging.LogRecord) -> bool:
    """At DEBUG botocore logs every part of each target that it signs."""
    return record.levelno > logging.DEBUG
