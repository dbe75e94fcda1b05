"""What fuzzing and its properties have found, and the seeds, so that the harness keeps working without atheris."""

import pytest

from tests.fuzz import parsers
from tests.fuzz.seeds import SEEDS

FINDINGS = [
    (parsers.data_uris, b"text/plain,\x9d"),
    (parsers.names, b"CON."),
    (parsers.results, b'{"content": 5}'),
]


@pytest.mark.parametrize(("parser", "data"), FINDINGS)
def test_finding(parser, data):
    parser(data)


@pytest.mark.parametrize("parser", parsers.PARSERS)
def test_seeds(parser):
    assert SEEDS[parser.__name__]
    for seed in SEEDS[parser.__name__]:
        parser(seed)
