"""Makes a function's worker cheaper to start. MiniStack unpacks the code anew for each one."""

import hashlib
import os
import shutil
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


def unpack_their_code_once() -> None:
    lambda_runtime.zipfile = SimpleNamespace(**{**vars(zipfile), "ZipFile": _UnpackedOnce})
