"""Pydantic's findings, worded for a planner."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from facilityclust.errors import InputError

Schema = TypeVar("Schema", bound=BaseModel)


def validate(schema: type[Schema], values: Mapping[str, Any], source: str, section: str = "") -> Schema:
    """Check values against a schema, or raise InputError naming `source` and each key under `section`."""
    try:
        return schema.model_validate(dict(values))
    except ValidationError as error:
        raise InputError(f"{source}: {section} {error}") from None
