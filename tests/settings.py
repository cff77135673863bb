"""With FISSURA_TEST_STACK=team, the tests run on a PostgreSQL, a Redis and a store of their own."""

import atexit
import json
import os
import tempfile

from benchmarks.programs import OF_A_TEAM, find

# Whatever the developer has set, tests never touch a real installation.
_home = tempfile.TemporaryDirectory(prefix="fissura-tests-")
for name in [*os.environ]:
    if name.startswith(("FISSURA_", "AWS_", "DATABASE_URL")) and "_TEST_" not in name:
        del os.environ[name]
os.environ["FISSURA_HOME"] = _home.name

TEAM = {}
if os.environ.get("FISSURA_TEST_STACK") == "team" and all(map(find, OF_A_TEAM)):
    if "FISSURA_TEST_SERVERS" not in os.environ:  # The processes of one run share them.
        from benchmarks.stack import Stack

        atexit.register((_stack := Stack().__enter__()).__exit__)
        os.environ["FISSURA_TEST_SERVERS"] = json.dumps(_stack.settings())
    os.environ.update(TEAM := json.loads(os.environ["FISSURA_TEST_SERVERS"]))

from fissura.settings import *  # noqa: E402, F403

for name in ("DATABASE_URL", "FISSURA_BROKER_URL", "FISSURA_STORAGE_URL"):
    os.environ.pop(name, None)  # A process that a test starts is embedded, unless it is told.

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
