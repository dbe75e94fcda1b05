"""A JSON-RPC response, read without trusting its shape."""

import json
from dataclasses import dataclass
from typing import Any

from ..http import Response
from ..model import Json, dig, expect


@dataclass(frozen=True)
class Reply:
    message: Json
    """Empty if the server answered with an HTTP error alone."""
    http: Response | None = None

    @property
    def result(self) -> Json:
        result = self.message.get("result")
        return result if isinstance(result, dict) else {}

    @property
    def error(self) -> Json:
        error = self.message.get("error")
        return error if isinstance(error, dict) else {}

    @property
    def code(self) -> Any:
        return self.error.get("code")

    @property
    def result_type(self) -> Any:
        """None if there is no result."""
        return self.result.get("resultType", "complete") if isinstance(self.message.get("result"), dict) else None

    @property
    def succeeded(self) -> bool:
        return self.result_type == "complete" and not self.result.get("isError")

    @property
    def is_tool_error(self) -> bool:
        return self.result_type == "complete" and self.result.get("isError") is True

    @property
    def content(self) -> list[Json]:
        content = self.result.get("content")
        return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []

    @property
    def text(self) -> str:
        return "\n".join(str(block["text"]) for block in self.content if "text" in block)

    def expect_success(self, of: str = "the call") -> "Reply":
        expect(self.succeeded, f"{of} to succeed", self)
        return self

    def expect_tool_error(self, to: str) -> "Reply":
        expect(self.is_tool_error, f"isError: true in answer to {to}", self)
        return self

    def expect_error(self, code: int, to: str) -> "Reply":
        expect(self.code == code, f"error {code} in answer to {to}", self)
        return self

    def __str__(self) -> str:
        if self.error:
            return f"error {self.code}: {dig(self.error, 'message')}"
        if self.is_tool_error:
            return f"isError: true: {self.text}"
        if self.result_type:
            return "a successful result" if self.succeeded else f"resultType {json.dumps(self.result_type)}"
        return f"{self.http or 'a message'} with no JSON-RPC result or error"
