"""Environment variables as people type them."""

import runpy
from importlib.util import find_spec

import pytest
from django.core.exceptions import ImproperlyConfigured


@pytest.fixture
def given(monkeypatch):
    def given(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"FISSURA_{name}", value)
        return runpy.run_path(find_spec("fissura.settings").origin)

    return given


def test_letter_case_spaces_and_decimal_commas_make_no_difference(given):
    found = given(URL=" HTTPS://Fissura.example/\r", ALLOWED_HOSTS="a.example, b", CACHE_GB="1,5")
    assert (found["PUBLIC_URL"], found["SESSION_COOKIE_SECURE"]) == (
        "https://fissura.example",
        True,
    )
    assert found["ALLOWED_HOSTS"][-3:] == ["a.example", "b", "fissura.example"]
    assert (found["CACHE_BYTES"], given(CACHE_GB="")["CACHE_BYTES"]) == (1.5e9, 20e9)


@pytest.mark.parametrize(("name", "value"), [("URL", "fissura.example"), ("CACHE_GB", "500 MB")])
def test_a_setting_that_could_be_misread_is_named(given, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"FISSURA_{name}"):
        given(**{name: value})
