import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest

from lunarbook.errors import LunarbookError
from lunarbook.files import PACKAGE
from lunarbook.forecasting.baselines import harmonic
from lunarbook.forecasting.learners import recurrent
from lunarbook.running import sources
from lunarbook.running.parcel import Parcel
from lunarbook.running.runner import run

NOTEBOOK = """
import numpy as np
from dataclasses import dataclass
from functools import cache

SCALE, UNUSED = 2, 5
TABLE = np.array([1.0, 7.0])

@cache
def factorial(n):
    return n * factorial(n - 1) if n else 1

@dataclass
class Shift:
    by: int = 30

    @property
    def twice(self):
        return 2 * self.by

    @staticmethod
    def extra():
        return 400

def adding(amount):
    return lambda value: value + amount

add = adding(5000)

def model(power=1):  # a comment
    parts = [SCALE * value for value in TABLE]
    return add(sum(parts) ** power + factorial(3) + Shift().twice + Shift.extra())

def another():
    return "other"
"""


def defined(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace["model"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2, 5", "3, 5"),
        ("7.0", "8.0"),
        ("else 1", "else 2"),
        ("= 30", "= 31"),
        ("2 * self", "3 * self"),
        ("400", "401"),
        ("5000", "5001"),
        ("power=1", "power=2"),
        ("sum(parts)", "max(parts)"),
    ],
)
def test_redefining_anything_that_a_function_uses_runs_it_again(old, new):
    before, after = defined(NOTEBOOK), defined(NOTEBOOK.replace(old, new))
    assert before() != after()
    assert [*run([before]), *run([after])] == [before(), after()]


@pytest.mark.parametrize(
    ("old", "new"), [("2, 5", "2, 6"), ("a comment", "\n\n"), ('"other"', "0"), ("", "")]
)
def test_what_a_function_does_not_use_leaves_its_key(old, new):
    assert Parcel.of(defined(NOTEBOOK)) == Parcel.of(defined(NOTEBOOK.replace(old, new)))


def test_a_wrapper_that_takes_the_name_of_one_of_ours_is_still_the_users():
    source = (
        "import functools\nfrom lunarbook.forecasting.baselines import mean\n"
        "@functools.wraps(mean)\ndef model(): return {}"
    )
    assert list(run([defined(source.format(1))])) == [1]
    assert list(run([defined(source.format(2))])) == [2]


@pytest.mark.parametrize(
    "source",
    ["import my_helper\ndef model(): return my_helper.value()"]
    + ["def model():\n    from my_helper import value\n    return value()"],
)
def test_a_workers_copy_of_the_users_module_never_goes_stale(source, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for value in (1, 22):
        (tmp_path / "my_helper.py").write_text(f"def value(): return {value}")
        assert list(run([defined(source)])) == [value]
        del sys.modules["my_helper"]


@pytest.fixture
def keys_after(tmp_path, monkeypatch):
    """Edits a copy of the package, and gives the keys of a baseline and of a network."""
    copy = shutil.copytree(PACKAGE, tmp_path / "package", ignore=shutil.ignore_patterns("*.pyc"))

    def forget():
        for function in (sources.fingerprint, sources._texts, sources._parsed):
            function.cache_clear()

    def edit(file, old, new):
        text = (copy / file).read_text("utf-8")
        assert old in text
        (copy / file).write_text(text.replace(old, new, 1), "utf-8")
        monkeypatch.setattr(sources, "PACKAGE", copy)
        forget()
        return Parcel.of(harmonic), Parcel.of(recurrent)

    yield edit
    forget()


@pytest.mark.parametrize(
    ("file", "old", "new", "refitted"),
    [
        ("pages/style.py", "\nimport", "\nWIDTH = 3\nimport", [False, False]),
        ("reading/cells.py", "\nimport", "\nWIDTH = 3\nimport", [False, False]),
        ("rain/seasons.py", '"""The', '# A comment\n"""Our', [False, False]),
        ("rain/calendars.py", "Unknown calendar", "No such calendar", [False, False]),
        ("networks/training.py", "\nimport", "\nWIDTH = 3\nimport", [False, True]),
        ("rain/seasons.py", "MAX_HARMONICS = 5", "MAX_HARMONICS = 4", [True, True]),
    ],
)
def test_an_edit_to_the_package_refits_only_what_it_can_change(
    keys_after, file, old, new, refitted
):
    before = Parcel.of(harmonic), Parcel.of(recurrent)
    after = keys_after(file, old, new)
    assert [one != other for one, other in zip(before, after, strict=True)] == refitted


def test_a_key_is_the_same_in_another_process():
    script = f"{NOTEBOOK}\nfrom lunarbook.running.parcel import Parcel; print(Parcel.of(model).key)"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == Parcel.of(defined(NOTEBOOK)).key


def test_a_worker_with_other_code_is_refused():
    with pytest.raises(LunarbookError, match="other code"):
        replace(Parcel.of(partial(harmonic)), code="another fingerprint").open()


def test_a_library_that_is_not_installed_has_no_version():
    assert sources.version_of("no_such_library") is None
    assert sources.version_of("pytest") == pytest.__version__
