"""Makes a function's worker cheaper to start and to run."""

import hashlib
import os
import shutil
import subprocess
import threading
import zipfile
from pathlib import Path
from types import SimpleNamespace

from ministack.core import lambda_runtime

_unpacking = threading.Lock()


class _UnpackedOnce(zipfile.ZipFile):
    def extractall(self, path):
        """Workers share the files by hard links. On AWS a function cannot write to its code either."""
        digest = hashlib.sha256(Path(self.filename).read_bytes()).hexdigest()
        shared = Path(os.environ["SETPOINT_SCRATCH"], "unpacked", digest)
        with _unpacking:
            if not shared.exists():
                partial = shared.with_suffix(".partial")
                partial.mkdir(parents=True, exist_ok=True)
                super().extractall(partial)
                partial.rename(shared)
        shutil.copytree(shared, path, copy_function=os.link, dirs_exist_ok=True)


def give_node_its_flags() -> None:
    """NODE_OPTIONS does not take them, and is the function's own to set."""
    flags = os.environ["SETPOINT_NODE_FLAGS"].split()

    def start(command, **options):
        return subprocess.Popen(["node", *flags, *command[1:]] if command[0] == "node" else command, **options)

    lambda_runtime.subprocess = SimpleNamespace(**{**vars(subprocess), "Popen": start})


def unpack_their_code_once() -> None:
    """MiniStack unpacks it anew for each worker."""
    lambda_runtime.zipfile = SimpleNamespace(**{**vars(zipfile), "ZipFile": _UnpackedOnce})
