import re
from pathlib import Path


def test_the_worked_example_finds_the_trough_and_prints_what_the_manual_says(capsys):
    manual = (Path(__file__).parents[3] / "docs/calibrating.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.S)), {})
    printed = capsys.readouterr().out
    assert printed.startswith("6 m, 30 mm")
    assert f"```text\n{printed}```" in manual
