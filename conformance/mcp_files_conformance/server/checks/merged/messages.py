"""Looks back over every message that the server sent in the run."""

from contextlib import suppress

from ....model import MERGED, CouldNotTest, NotApplicable, Violation, expect_none
from ....spec.schemas import parts, validate_message
from ....transcript import record
from ...stimuli import upload_request
from ...subject import Server
from . import rules


@rules.check(
    "merged.upload.result-shape",
    "merged.upload.target-shape",
    "merged.downloads.target-shape",
    defect="adds-undefined-member",
    last=True,
)
async def every_message_fits_its_schema(server: Server) -> None:
    """Each part of each response that the dialect defines has the shape that it should."""
    if server.dialect == MERGED:
        with suppress(CouldNotTest, NotApplicable, Violation):
            await upload_request(server)  # So that there is something to judge when this runs alone.
    judged = False
    for heard in server.run.heard:
        if heard.dialect == server.dialect:
            method = heard.request["method"]
            judged = judged or any(parts(server.dialect, heard.reply.message, method))
            if mismatches := validate_message(server.dialect, heard.reply.message, method):
                record(*heard.traffic)
                expect_none(mismatches, f"a well-formed answer to {method}")
    if not judged:
        raise CouldNotTest("the server sent nothing that the dialect defines")
