import os
import tempfile

# Whatever the developer has set, tests never touch a real installation.
_home = tempfile.TemporaryDirectory(prefix="fissura-tests-")
for name in [name for name in os.environ if name.startswith("FISSURA_")]:
    if name != "FISSURA_TEST_DATA":
        del os.environ[name]
os.environ["FISSURA_HOME"] = _home.name

from fissura.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
