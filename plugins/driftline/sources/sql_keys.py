"""Finds many keys in a table, given in the key column's own type so that an index serves."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from driftline.sources.sql_times import Expression
from driftline.sources.values import spell

# Each key takes up to three parameters, and SQLite allows 32,766.
_KEYS_A_STATEMENT = 10_000
_SQL_TYPES: dict[type, Any] = {int: sa.BigInteger, float: sa.Double, Decimal: sa.Numeric, UUID: sa.Uuid, str: sa.Text}


def among(key: Expression, texts: list[str], example: Any, dialect: str) -> Iterator[Expression]:
    """Conditions that between them match each wanted row once. `example` is any value of the key column."""
    kind = type(example) if type(example) in _SQL_TYPES else str
    if dialect == "postgresql":
        # One array, which the server joins with the table in one pass.
        keys = sa.bindparam("keys", _values(texts, kind), sa.ARRAY(_SQL_TYPES[kind]))
        listed = sa.select(sa.func.unnest(sa.cast(keys, keys.type)))
        yield (sa.cast(key, sa.Text) if kind is str else key).in_(listed)
        return
    # A SQLite column that holds text may hold numbers too.
    kinds = [str, int] if dialect == "sqlite" and kind is str else [kind]
    for start in range(0, len(texts), _KEYS_A_STATEMENT):
        values = [value for kind in kinds for value in _values(texts[start : start + _KEYS_A_STATEMENT], kind)]
        yield key.in_(sa.bindparam("keys", values, sa.types.NullType(), expanding=True))


def _values(texts: list[str], kind: type) -> list[Any]:
    if kind is str:
        return texts + [f"{text}.0" for text in texts if text.lstrip("-").isdigit()]
    values = []
    for text in texts:
        try:
            value = kind(text)
        except (ValueError, ArithmeticError):
            continue
        # "007" is not the key 7.
        if spell(value) == text.lower() and (kind is not int or abs(value) < 2**63):
            values.append(value)
    return values
