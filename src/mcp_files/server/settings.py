"""Every setting, each also an `MCP_FILES_*` variable. Code wins over the environment."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from mcp_files.protocol.addresses import is_loopback
from mcp_files.protocol.negotiation import Served

MIB = 1024**2
GIB = 1024**3
REQUEST_OVERHEAD = 64 * 1024  # room beside the inline data for the rest of a call
MIN_KEY_LENGTH = 32


def _split(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


Words = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MCP_FILES_", env_ignore_empty=True, hide_input_in_errors=True)

    dialects: Words = ["draft-2026-11-07", "sep-2631", "link"]

    # Where things are kept.
    state_dir: Path | None = None
    store: str | None = Field(default=None, repr=False)
    ledger: str | None = Field(default=None, repr=False)
    keys: Words = Field(default=[], repr=False)
    durable: bool = True

    # What targets look like.
    public_url: str | None = None
    upload: bool = True
    target: Literal["auto", "url", "path"] = "auto"
    credentials: Literal["omit", "include"] = "omit"
    form: bool = False
    cors_origins: Words = []

    # Limits.
    max_file_size: PositiveInt = 5 * GIB
    max_call_size: PositiveInt = 20 * GIB
    max_files: PositiveInt = 100
    max_inline_bytes: NonNegativeInt = MIB
    max_request_bytes: PositiveInt = 4 * MIB
    max_staged_bytes: PositiveInt = 100 * GIB
    max_staged_bytes_per_principal: PositiveInt = 20 * GIB
    max_uploads: PositiveInt = 512
    max_uploads_per_principal: PositiveInt = 256
    max_depth: int = Field(default=64, ge=4, le=200)
    stall_timeout: PositiveFloat = 60

    # Lifetimes, in seconds. A batch is a call that uploads several files.
    target_lifetime: PositiveInt = 20 * 60
    state_lifetime: PositiveInt = 60 * 60
    batch_target_lifetime: PositiveInt = 75 * 60
    batch_state_lifetime: PositiveInt = 120 * 60
    download_lifetime: PositiveInt = 60 * 60
    link_wait: PositiveFloat = 55  # under the minute after which many clients give up on a request
    sweep_interval: PositiveFloat = 30

    @field_validator("dialects")
    @classmethod
    def _known_dialects(cls, names: list[str]) -> list[str]:
        names = [name.lower() for name in names]
        Served(names)
        return names

    @field_validator("cors_origins")
    @classmethod
    def _as_browsers_send(cls, origins: list[str]) -> list[str]:
        return [origin.lower().rstrip("/") for origin in origins]

    @field_validator("public_url")
    @classmethod
    def _safe_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        host = parts.hostname or ""
        if not (host and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(host)))):
            raise ValueError("it must be an https URL, or an http one on loopback")
        if parts.query or parts.fragment or "@" in parts.netloc:
            raise ValueError("it must have no query, fragment or user name")
        return parts.geturl().rstrip("/")

    @model_validator(mode="after")
    def _inline_fits_a_request(self) -> Self:
        needed = request_size_for(self.max_inline_bytes)
        if needed > self.max_request_bytes:
            raise ValueError(
                f"max_inline_bytes of {self.max_inline_bytes} needs requests of {needed} bytes, as base64: lower it, "
                "or raise both max_request_bytes and the transport's max_request_body_size"
            )
        return self


def request_size_for(inline_bytes: int) -> int:
    return (inline_bytes + 2) // 3 * 4 + REQUEST_OVERHEAD
