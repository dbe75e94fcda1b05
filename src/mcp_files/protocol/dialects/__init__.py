"""The dialects, one module each. A new revision of the draft is a new `Draft` in `DRAFTS`."""

from mcp_files.protocol.dialects.draft import Draft
from mcp_files.protocol.dialects.earlier import Earlier
from mcp_files.protocol.dialects.link import Link
from mcp_files.protocol.dialects.merged import Merged
from mcp_files.protocol.dialects.sep2631 import DataUri, Sep2631

MERGED = Merged()
EARLIER = Earlier()
SEP = Sep2631()
DATA_URI = DataUri()
LINK = Link()

DRAFTS: dict[str, Draft] = {draft.name: draft for draft in (MERGED, EARLIER)}
