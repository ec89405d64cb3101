import json

import pytest


@pytest.fixture
def textbook(studies):
    return {case["name"]: case for case in json.loads((studies / "textbook.json").read_text())["cases"]}
