"""Takes work out of each request that changes nothing in its answer."""

import functools
import gc
import time
from email.utils import formatdate

from ministack import app
from ministack.core.responses import AccountRegionScopedDict, get_account_id, get_region
from ministack.services import dynamodb

ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def _items(store) -> list:
    return store.items_scoped(get_account_id(), get_region())


def _values(store) -> list:
    return store.values_scoped(get_account_id(), get_region())


def cut_them() -> None:
    # Nearly all that is allocated is either freed at once or kept for good.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    date_of = functools.lru_cache(maxsize=1)(formatdate)
    app.formatdate = lambda **options: date_of(int(time.time()), **options)
    dynamodb._condition_syntax_error = functools.lru_cache(maxsize=1024)(dynamodb._condition_syntax_error)
    dynamodb._tokenize = functools.lru_cache(maxsize=1024)(dynamodb._tokenize)
    # These would ask for the request's account and region again at each entry.
    AccountRegionScopedDict.items, AccountRegionScopedDict.values = _items, _values
