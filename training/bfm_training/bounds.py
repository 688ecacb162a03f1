"""The types of settings, with the bounds that pydantic holds them to."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return float(value) if isinstance(value, str) and "e" in value.lower()[1:-1] else value


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("should be a rising pair")
    return pair


Number = Annotated[float, Field(ge=-1e15, le=1e15), BeforeValidator(_number)]
Amount = Annotated[float, Field(ge=0, le=1e15), BeforeValidator(_number)]
Positive = Annotated[float, Field(gt=0, le=1e15), BeforeValidator(_number)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_number)]
Discount = Annotated[float, Field(ge=0, lt=1), BeforeValidator(_number)]
Whole = Annotated[int, Field(ge=0, le=10**15), BeforeValidator(_number)]
Count = Annotated[int, Field(ge=1, le=10**15), BeforeValidator(_number)]
Even = Annotated[Count, Field(multiple_of=2)]  # half for each side of the body
Widths = Annotated[tuple[Even, ...], Field(min_length=1)]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
RISING = AfterValidator(_rising)
Range = Annotated[tuple[Amount, Amount], RISING]
Factors = Annotated[tuple[Positive, Positive], RISING]
StepRange = Annotated[tuple[Count, Count], RISING]
