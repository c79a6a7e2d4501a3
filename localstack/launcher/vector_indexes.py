"""MiniStack takes twelve seconds over a new vector index, though it has nothing to wait for."""

from ministack.services import dynamodb


def build_them_at_once() -> None:
    dynamodb._VECTOR_ALLOCATION_SECONDS = dynamodb._VECTOR_BACKFILL_SECONDS = 0
