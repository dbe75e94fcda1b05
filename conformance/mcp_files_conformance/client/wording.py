"""How the scripted server words the same things in each dialect."""

from typing import Any

from ..model import EARLIER, MERGED, SEP, Json
from ..wire import EXTENSION, MARKER
from .script import Script, patched

DIGEST_SCHEMA = {
    "type": "object",
    "properties": {"algorithm": {"const": "sha-256"}, "value": {"type": "string"}},
    "required": ["algorithm", "value"],
}
FILE_INPUT_MEMBERS = {
    "id": {"type": "string"},
    "name": {"type": "string"},
    "mimeType": {"type": "string"},
    "size": {"type": "integer"},
    "digest": DIGEST_SCHEMA,
    "data": {"type": "string"},
}


class Merged:
    dialect = MERGED
    authorizes = False
    """Targets come from `files/authorize*`, not with a tool's result."""
    required: tuple[str, ...] = ("id", "mimeType", "size")

    def capabilities(self, script: Script) -> Json:
        if script.settings is None:
            return {}
        return {"extensions": {EXTENSION: patched(self._usual_settings(), script.settings)}}

    def marked_schema(self, script: Script) -> Json:
        marker = {name: value for name, value in script.marker.items() if name != "transferModes"}
        return {"type": "object", MARKER: marker, "properties": FILE_INPUT_MEMBERS, "required": self.required}

    def target(self, url: str, method: str) -> Json:
        return {"url": url, "credentials": "omit"}

    def awaits_transfer(self, file: Json) -> bool:
        return "data" not in file and file.get("size") != 0

    def upload_request(self, targets: list[Json], state: str) -> Json:
        return {"resultType": "upload_required", "uploads": targets, "requestState": state}

    def download(self, description: Json, target: Json) -> Json:
        return description | target

    def offering(self, downloads: list[Json]) -> Json:
        """The members of a tool's result that offer these downloads."""
        return {"_meta": {EXTENSION: {"downloads": downloads}}}

    def _usual_settings(self) -> Json:
        return {"upload": {}}


class Earlier(Merged):
    dialect = EARLIER
    required = (*Merged.required, "digest")

    def awaits_transfer(self, file: Json) -> bool:
        return "data" not in file

    def upload_request(self, targets: list[Json], state: str) -> Json:
        request = {"method": f"{EXTENSION}/upload", "params": {"files": targets}}
        return {"resultType": "input_required", "inputRequests": {"uploads": request}, "requestState": state}

    def download(self, description: Json, target: Json) -> Json:
        link = {"type": "resource_link", "uri": "export://script/file", **description}
        digest = {"digest": link.pop("digest")} if "digest" in link else {}
        return link | {"_meta": {EXTENSION: digest | target}}

    def offering(self, downloads: list[Json]) -> Json:
        return {"content": downloads}

    def _usual_settings(self) -> Json:
        return {"maxInlineBytes": 0}


class Sep(Merged):
    dialect = SEP
    authorizes = True

    def capabilities(self, script: Script) -> Json:
        return {"resources": {}}

    def marked_schema(self, script: Script) -> Json:
        return {"type": "string", "format": "uri", MARKER: patched({"transferModes": ["upload"]}, script.marker)}

    def target(self, url: str, method: str) -> Json:
        return {"transport": "https", "method": method, "url": url}

    def offering(self, downloads: list[Json]) -> Json:
        return {"content": [{"type": "file", "file": file} for file in downloads]}


WORDINGS = {wording.dialect: wording for wording in (Merged(), Earlier(), Sep())}


def schema_of(value: Any, marked: Json) -> Json:
    """The schema that these arguments fit, where anything but text, lists and objects is a file."""
    if isinstance(value, dict):
        return {"type": "object", "properties": {name: schema_of(member, marked) for name, member in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0], marked)}
    return {"type": "string"} if isinstance(value, str) else marked
