"""A kernel that runs notebooks through papermill, one after another."""

from collections.abc import Mapping
from typing import Any, Self

import papermill
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook
from traitlets.config import Config

from lunarbook.errors import LunarbookError, TooCoarseError, TooShortError

# A kernel may log the interrupt that ends it, and the tasks that this cuts short, as errors.
QUIET = "import logging; logging.getLogger('asyncio').disabled = True"
COLLECT_SELDOM = "import gc; gc.set_threshold(100_000)"  # imports make many objects that all stay
FORGET = "get_ipython().reset()"


class Kernel(AsyncKernelManager):
    """Each notebook starts with no variables, but finds the libraries and workers loaded.

    Loading them again, TensorFlow above all, would take longer than most chapters.
    """

    connection: Any = None

    def __init__(self, setup: str = "") -> None:
        encrypted = Config({"KernelManager": {"transport_encryption": "auto"}})
        super().__init__(kernel_name="python3", config=encrypted)
        self.setup = setup  # code to run before each notebook

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.has_kernel:
            run_sync(self.shutdown_kernel)()

    def client(self, **options: Any) -> Any:
        """papermill opens a connection for each notebook, and leaves it to us to close."""
        self.connection = super().client(**options)
        return self.connection

    def run(self, notebook: NotebookNode, given: Mapping[str, Any], title: str) -> NotebookNode:
        """Run a notebook with parameters that have been checked. `title` names it in an error."""
        # Given the parameters itself, papermill would warn of each that the notebook does not list.
        notebook = parameterize_notebook(load_notebook_node(notebook), dict(given), comment="Given")
        opening = "\n".join([QUIET, COLLECT_SELDOM, self.setup, FORGET])
        notebook.cells.insert(0, new_code_cell(opening))
        try:
            run = papermill.execute_notebook(
                notebook,
                None,
                km=self,
                progress_bar=False,
                request_save_on_cell_execute=False,
                extra_arguments=["--log-level=CRITICAL"],
            )
        except papermill.PapermillExecutionError as error:
            if error.ename in (TooShortError.__name__, TooCoarseError.__name__):
                raise TooShortError(error.evalue) from error
            raise LunarbookError(f"{title} stopped. {error.evalue or error.ename}") from error
        finally:
            if self.connection:
                self.connection.stop_channels()
        del run.cells[0]
        return run
