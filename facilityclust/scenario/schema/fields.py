"""The kinds of value that keys take, and the base of every section."""

from datetime import date
from numbers import Integral, Real
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import PydanticKnownError

from facilityclust.runtime.spelling import plain_spelling


def _only_false(value: Any) -> Any:
    """Pydantic would take 0 for false."""
    if value is not False:
        raise PydanticKnownError("literal_error", {"expected": "false"})
    return value


def _as_texts(value: Any) -> Any:
    """One name may stand for a list, and an id of digits may lack its quotes."""
    values = list(value) if isinstance(value, list | tuple) else [value]
    return [str(each) if isinstance(each, Integral) and not isinstance(each, bool) else each for each in values]


def _as_listed_texts(value: Any) -> Any:
    return _as_texts(value) if isinstance(value, list | tuple) else value


def _as_cells(value: Any) -> Any:
    """A value, or a list of them, as the text that a file would hold."""
    values = list(value) if isinstance(value, list | tuple) else [value]
    return [str(each) if isinstance(each, Real | date) else each for each in values]


def require_distinct(names: list[str], things: str) -> None:
    spellings = [plain_spelling(name) for name in names]
    for name, spelling in zip(names, spellings, strict=True):
        if spellings.count(spelling) > 1:
            raise ValueError(f"two {things} are named '{name}'. Rename one; letter case makes no difference.")


Off = Annotated[Literal[False], BeforeValidator(_only_false)]
Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(_as_texts)]
ListedTexts = Annotated[list[Text], Field(min_length=1), BeforeValidator(_as_listed_texts)]
Cells = Annotated[list[str], BeforeValidator(_as_cells), Field(min_length=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)
