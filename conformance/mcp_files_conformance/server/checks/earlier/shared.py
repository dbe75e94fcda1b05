"""The rules that this draft shares with the merged one, and so checks with the same functions and defects."""

import functools
from collections.abc import Awaitable, Callable

from ...subject import Server
from ..merged import arguments, downloads, retries, transfers, uploads
from . import rules


def adopt(check: Callable[[Server], Awaitable[None]], *requirements: str, defect: str, title: str = "") -> None:
    """A title replaces one that names an error which this draft does not prescribe."""

    @functools.wraps(check)
    async def adopted(server: Server) -> None:
        await check(server)

    adopted.__doc__ = title or check.__doc__
    rules.check(*(f"earlier.{id}" for id in requirements), defect=defect)(adopted)


adopt(arguments.inline_file_at_the_limit_is_accepted, "negotiation.advertise", defect="limits-encoded-size")
adopt(arguments.inline_file_over_the_limit_is_refused, "negotiation.oversize-inline", defect="takes-any-inline-size")
adopt(arguments.inline_limit_covers_all_files_together, "negotiation.oversize-inline", defect="takes-any-inline-size")

adopt(arguments.markers_are_well_formed, "arguments.marker", defect="spells-accept-as-text")
adopt(arguments.marked_schemas_require_the_file_shape, "arguments.schema-requires-shape", defect="requires-no-members")
adopt(arguments.inline_file_is_accepted, "arguments.inline", defect="trips-over-marker")

adopt(arguments.oversized_file_is_refused_before_the_upload, "initial.check-metadata", defect="skips-metadata-checks")
adopt(arguments.unaccepted_type_is_refused_before_the_upload, "initial.check-metadata", defect="skips-metadata-checks")

adopt(uploads.upload_targets_are_acceptable, "upload.target-shape", defect="lists-forbidden-header")
adopt(uploads.only_a_tool_call_gets_an_upload_request, "upload.only-tools-call", defect="earlier-asks-anywhere")
adopt(
    uploads.every_file_without_data_gets_one_target,
    "upload.one-target-per-file",
    "upload.file-id-matches",
    defect="earlier-doubles-targets",
)
adopt(uploads.upload_request_comes_before_any_task, "upload.before-task", defect="starts-task-first")
adopt(transfers.target_refuses_a_body_of_another_size, "upload.enforce-size", defect="checks-size-only-on-retry")
adopt(uploads.stdio_targets_are_urls_without_credentials, "targets.stdio", defect="earlier-includes-on-stdio")

adopt(retries.retry_after_the_upload_runs_the_tool, "retry.run-tool", defect="loses-uploads")
adopt(retries.altered_state_is_refused, "retry.verify-state", "upload.bind-state", defect="repairs-state")
adopt(retries.invented_state_is_refused, "retry.verify-state", defect="drops-unknown-state")
adopt(uploads.bytes_for_one_call_do_not_serve_another, "retry.target-per-call", defect="reuses-targets")

for check, change, defect in [
    (retries.changed_file_metadata_is_refused, "renames its file", "ignores-changed-call"),
    (retries.changed_other_argument_is_refused, "changes another argument", "ignores-changed-call"),
    (retries.changed_tool_is_refused, "names another tool", "ignores-changed-call"),
    (retries.other_principals_retry_is_refused, "comes from another principal", "ignores-principal"),
]:
    adopt(check, "retry.check-binding", "upload.bind-state", defect=defect, title=f"A retry that {change} is refused.")

for check, fault in [
    (retries.retry_before_the_bytes_is_refused, "no bytes were sent"),
    (retries.retry_with_one_file_missing_is_refused, "the last of two files was not sent"),
    (transfers.upload_cut_short_does_not_run_the_tool, "the connection closed in the middle of the body"),
    (transfers.stalled_upload_does_not_run_the_tool, "half the body is still outstanding"),
]:
    adopt(check, "retry.confirm-bytes", defect="runs-without-bytes", title=f"The tool does not run when {fault}.")

for check, requirement, fault, defect in [
    (transfers.short_upload_does_not_run_the_tool, "recheck-size-and-type", "is short", "trusts-uploaded-size"),
    (transfers.long_upload_does_not_run_the_tool, "recheck-size-and-type", "is too long", "trusts-uploaded-size"),
    (transfers.corrupted_upload_does_not_run_the_tool, "verify-digest", "has other bytes", "trusts-uploaded-digest"),
]:
    title = f"The tool does not run when the upload {fault}."
    adopt(check, f"retry.{requirement}", "initial.recheck", defect=defect, title=title)

adopt(downloads.download_targets_are_acceptable, "downloads.target-shape", defect="lists-forbidden-header")
adopt(downloads.listed_download_can_be_fetched_at_once, "downloads.final-url", defect="earlier-redirects-downloads")
adopt(downloads.download_matches_its_size_and_digest, "downloads.metadata-true", defect="serves-other-bytes")
