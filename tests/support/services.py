"""What the machine offers the tests. `docs/architecture.md` lists the variables."""

import os
import shutil

POSTGRES_URL = os.environ.get("ANCHORLINE_TEST_POSTGRES_URL", "")
REDIS_URL = os.environ.get("ANCHORLINE_TEST_REDIS_URL", "")
STUDIES = os.environ.get("ANCHORLINE_TEST_STUDIES", "")
MODEL_URL = os.environ.get("ANCHORLINE_TEST_MODEL_URL", "")
CHROMIUM = os.environ.get("ANCHORLINE_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")

ON_POSTGRES = os.environ.get("ANCHORLINE_TEST_DATABASE") == "postgresql"
if ON_POSTGRES and not (POSTGRES_URL and REDIS_URL):
    raise RuntimeError("Testing on PostgreSQL needs ANCHORLINE_TEST_POSTGRES_URL and ANCHORLINE_TEST_REDIS_URL.")
