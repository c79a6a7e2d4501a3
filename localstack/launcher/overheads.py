"""Takes work out of each request that changes nothing in its answer."""

import functools
import gc
import time
from email.utils import formatdate

from ministack import app
from ministack.services import dynamodb

ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def cut_them() -> None:
    # Nearly all that is allocated is either freed at once or kept for good.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    date_of = functools.lru_cache(maxsize=1)(formatdate)
    app.formatdate = lambda **options: date_of(int(time.time()), **options)
    dynamodb._condition_syntax_error = functools.lru_cache(maxsize=1024)(dynamodb._condition_syntax_error)
