"""The product's settings in a scratch home, so that no test can touch a real installation."""

import atexit
import os
import shutil
import tempfile

from tests.support.services import ON_POSTGRES, POSTGRES_URL

for name in [name for name in os.environ if name.startswith("ANCHORLINE_") and "_TEST_" not in name]:
    del os.environ[name]
for name in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(name, None)
os.environ["ANCHORLINE_HOME"] = tempfile.mkdtemp(prefix="anchorline-tests-")
atexit.register(shutil.rmtree, os.environ["ANCHORLINE_HOME"], ignore_errors=True)
if ON_POSTGRES:
    os.environ.update(DATABASE_URL=POSTGRES_URL, ANCHORLINE_SECRET_KEY="for-tests-only-" * 3)

from anchorline.settings import *  # noqa: E402, F403
from anchorline.settings import DATABASES, HOME  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": f"anchorline_test_{os.getpid()}" if ON_POSTGRES else HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
