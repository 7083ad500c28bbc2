"""The package as a wheel for the site to offer, made offline from a checkout or an install."""

import base64
import hashlib
import io
import shutil
import subprocess
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import nbformat
import yaml

from lunarbook.files import PACKAGE, RESOURCES

INSTALLED = distribution("lunarbook")
WHEEL = f"lunarbook-{INSTALLED.version}-py3-none-any.whl"
ABOUT = f"lunarbook-{INSTALLED.version}.dist-info"
ABOUT_FILES = ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE")
CODE_ENDINGS = (".py", ".html", ".yml")  # the bulletin has a template and its words


def wheel() -> bytes:
    """The same files as `pip wheel` would pack."""
    files = {f"lunarbook/{name}": path.read_bytes() for name, path in _code().items()}
    files |= {f"lunarbook/resources/{name}": _public(RESOURCES / name) for name in _resources()}
    files |= {f"{ABOUT}/{name}": (INSTALLED.read_text(name) or "").encode() for name in ABOUT_FILES}
    record = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    files[f"{ABOUT}/RECORD"] = "\n".join([*record, f"{ABOUT}/RECORD,,"]).encode()

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _code() -> dict[str, Path]:
    found = (path for path in PACKAGE.rglob("*") if path.suffix in CODE_ENDINGS)
    paths = (path for path in found if not path.is_relative_to(PACKAGE / "resources"))
    return {path.relative_to(PACKAGE).as_posix(): path for path in sorted(paths)}


def _resources() -> list[str]:
    """A user may keep readings in a checkout's folders, so only what git tracks is published."""
    folders = ["book", "data", "notebooks"]
    if (RESOURCES / ".git").exists() and shutil.which("git"):
        listing = subprocess.check_output(["git", "ls-files", "-z", *folders], cwd=RESOURCES)
        paths = [RESOURCES / name for name in listing.decode().split("\0")]
    else:
        paths = sorted(path for folder in folders for path in (RESOURCES / folder).rglob("*"))
    names = [path.relative_to(RESOURCES) for path in paths if path.is_file()]
    made_here = {"chapters", "_build", "__pycache__", ".ipynb_checkpoints"}
    return ["_config.yml", *(name.as_posix() for name in names if not made_here & set(name.parts))]


def _public(path: Path) -> bytes:
    """A file without what its last user left in it: a notebook's outputs, a study's paths."""
    if path.suffix == ".ipynb":
        notebook = nbformat.read(path, as_version=4)
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            cell.update(outputs=[], execution_count=None)
        return f"{nbformat.writes(notebook)}\n".encode()
    if path.name == "_config.yml":
        config = yaml.safe_load(path.read_text(encoding="utf-8"))
        config["sphinx"]["config"]["lunarbook_parameters"] = {}
        return yaml.safe_dump(config).encode()
    return path.read_bytes()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
