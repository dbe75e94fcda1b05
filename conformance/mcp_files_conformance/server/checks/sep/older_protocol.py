"""The checks that turn on the protocol version, once more on 2025-11-25: its capabilities go in `initialize`, it has
sessions, and its servers send elicitations themselves. A server that speaks nothing newer gets every check that way.
"""

import functools

from ....model import REGISTERED, Check, NotApplicable
from ....wire import LEGACY
from ...sep.transfers import SEP_ON_LEGACY, protocol_of
from ...subject import Server
from . import Rule, data_uris, declarations, file_uris, forms, outputs, rules, uploads


def _repeat(rule: Rule) -> None:
    [check] = [case for case in REGISTERED.values() if isinstance(case, Check) and case.run is rule]

    @functools.wraps(rule)
    async def on_older_protocol(server: Server) -> None:
        if await protocol_of(server) == LEGACY:
            raise NotApplicable(f"the server speaks nothing newer, so all the other checks ran on {LEGACY}")
        await rule(server.speaking(SEP_ON_LEGACY))

    on_older_protocol.__name__ += f"_on_{LEGACY}"
    on_older_protocol.__doc__ = f"{check.title.removesuffix('.')}, on {LEGACY}."
    rules.check(*check.requirements, defect=check.defect)(on_older_protocol)


for _rule in (
    declarations.markers_sit_on_uri_strings,
    uploads.authorization_is_well_formed,
    uploads.wrong_bytes_are_refused,
    file_uris.uploaded_file_reaches_the_tool,
    file_uris.made_up_uri_is_refused,
    file_uris.upload_of_another_type_gets_32602,
    data_uris.base64_data_is_accepted,
    data_uris.invalid_data_is_a_tool_error,
    forms.form_takes_a_data_uri,
    forms.form_takes_a_file_uri,
    outputs.returned_file_is_a_file_value,
    outputs.returned_file_can_be_downloaded,
    outputs.file_backed_resource_can_be_downloaded,
):
    _repeat(_rule)
