import shutil
import subprocess
import sys
from functools import partial, partialmethod

import pytest

from lunarbook.errors import LunarbookError
from lunarbook.files import PACKAGE
from lunarbook.running import cache
from lunarbook.running.parcel import Parcel
from lunarbook.running.runner import run
from lunarbook.settings import Settings

NOTEBOOK = """
import numpy as np
from dataclasses import dataclass
from functools import cache, cached_property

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

    @cached_property
    def kept(self):
        return 60_000

    @staticmethod
    def extra():
        return 400

def adding(amount):
    return lambda value: value + amount

add = adding(5000)

def model(power=1):  # a comment
    parts = [SCALE * value for value in TABLE]
    return add(sum(parts) ** power + factorial(3) + Shift().twice + Shift().kept + Shift.extra())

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
        ("60_000", "60_001"),
        ("5000", "5001"),
        ("power=1", "power=2"),
        ("sum(parts)", "max(parts)"),
    ],
)
def test_redefining_anything_that_a_function_uses_runs_it_again(old, new):
    before, after = defined(NOTEBOOK), defined(NOTEBOOK.replace(old, new))
    assert before() != after()
    assert [*run([before]), *run([after])] == [before(), after()]


def test_a_wrapper_that_takes_the_name_of_one_of_ours_is_still_the_users():
    source = (
        "import functools\nfrom lunarbook.forecasting.baselines import mean\n"
        "@functools.wraps(mean)\ndef model(): return {}"
    )
    assert list(run([defined(source.format(1))])) == [1]
    assert list(run([defined(source.format(2))])) == [2]


def test_a_function_that_a_library_makes_on_the_spot_runs_with_its_values():
    jobs = [partial(partialmethod(pow, power).__get__(None, int), 3) for power in (2, 3)]
    assert list(run(jobs)) == [9, 27]


def test_a_users_job_is_never_kept(tmp_path):
    job = defined(f"def model(): return open({str(tmp_path / 'level')!r}).read()")
    for level in "12":
        (tmp_path / "level").write_text(level)
        assert list(run([job, partial(job)])) == [level, level]


@pytest.fixture
def helpers(tmp_path, monkeypatch):
    """Writes a folder of the user's modules that import one another, with a value deep inside."""
    monkeypatch.syspath_prepend(tmp_path)
    (folder := tmp_path / "aids").mkdir()
    (folder / "outer.py").write_text(
        "import aids.config\ndef value():\n    from . import config\n    return config.V"
    )

    def forget():
        for name in [name for name in sys.modules if name.startswith("aids")]:
            del sys.modules[name]

    def write(value, is_package=False):
        (folder / "config.py").write_text(f"import aids\nV = {value}")
        if is_package:
            (folder / "__init__.py").touch()

    write.forget = forget
    yield write
    forget()


@pytest.mark.parametrize("is_package", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        "import aids.config\ndef model(): return aids.config.V",
        "from aids import config\ndef model(): return config.V",
        "from aids.outer import value as model",
    ],
)
def test_a_module_that_the_user_imports_anew_reaches_the_workers(source, is_package, helpers):
    for value in (1, 22):
        helpers(value, is_package)
        assert list(run([defined(source)])) == [value]
        helpers.forget()


@pytest.mark.parametrize("is_package", [False, True])
@pytest.mark.parametrize(
    "body",
    ["from aids import config; return config.V", "import aids.outer; return aids.outer.value()"],
)
def test_an_import_inside_a_function_follows_each_edit(body, is_package, helpers):
    model = defined(f"def model(): {body}")
    for value in (1, 22, 333):
        helpers(value, is_package)
        assert list(run([model])) == [value] == [Parcel.of(model).open()()]


def test_a_module_that_a_worker_imports_by_itself_is_read_anew(helpers, tmp_path):
    model = defined(
        f"import importlib, sys\ndef model():\n    sys.path.append({str(tmp_path)!r})\n"
        "    return importlib.import_module('aids.config').V"
    )
    for value in (1, 22):
        helpers(value)
        assert list(run([model])) == [value]


def test_a_users_modules_reach_a_cluster_that_cannot_import_them(helpers, cluster):
    model = defined("def model(): import aids.outer; return aids.outer.value()")
    for value in (1, 22):
        helpers(value)
        assert list(run([model], cluster.address)) == [value]


def test_a_library_installed_beside_the_users_files_is_not_theirs(helpers, tmp_path):
    helpers(1, is_package=True)
    (tmp_path / "library.py").touch()
    (tmp_path / "library-1.0.dist-info").mkdir()
    (tmp_path / "library-1.0.dist-info" / "RECORD").write_text("library.py,sha256=x,0")
    parcel = Parcel.of(defined("def model(): import library, aids"))
    assert "library" in parcel.libraries
    assert "aids" not in parcel.libraries


def test_an_import_that_may_fail_is_left_to_the_function():
    source = "def model():\n try: import no_such_module\n except ImportError: return 'without'"
    assert list(run([defined(source)])) == ["without"]


def test_only_an_edit_to_code_that_computes_changes_the_fingerprint(tmp_path, monkeypatch):
    copy = shutil.copytree(PACKAGE, tmp_path / "package", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(cache, "PACKAGE", copy)
    changed = []
    for folder in ("pages", "outlook/bulletin", "outlook", "networks", "rain"):
        before = cache.fingerprint.__wrapped__()
        (copy / folder / "__init__.py").write_text("WIDTH = 3")
        changed.append(cache.fingerprint.__wrapped__() != before)
    assert changed == [False, False, True, True, True]


def test_a_key_is_the_same_in_another_process():
    script = (
        "from functools import partial; from lunarbook.running.cache import key_of\n"
        "from lunarbook.settings import Settings\n"
        "print(key_of(partial(abs, Settings(units=8, lags=6, end='2020', merge='add'))))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    job = partial(abs, Settings(units=8, lags=6, end="2020", merge="add"))
    assert printed.strip() == cache.key_of(job)


def test_other_code_finds_no_cached_result_and_no_worker(monkeypatch):
    assert list(run([partial(abs, -2)])) == [2]
    monkeypatch.setattr(cache, "fingerprint", lambda: "another")
    with pytest.raises(LunarbookError, match="other code"):
        list(run([partial(abs, -2)]))


def test_a_kept_worker_follows_the_user_into_another_folder(tmp_path, monkeypatch):
    job = defined("def model(): return open('level').read()")
    for level in "12":
        (tmp_path / level).mkdir()
        (tmp_path / level / "level").write_text(level)
        monkeypatch.chdir(tmp_path / level)
        assert list(run([job, job])) == [level, level]
