"""Settings of networks and their training: plain data, checked by pydantic."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from ..errors import InputError
from ..transforms.recipes import load_recipe
from ..transforms.records import describe


def _power_of_two(side: int) -> int:
    if side.bit_count() != 1:
        raise ValueError(f"must be a power of two, such as {1 << side.bit_length() - 1} or {1 << side.bit_length()}")
    return side


def _spelt_out(recipe: Any) -> list[Any]:
    """A bundle must hold the steps themselves, not the name of a file on the trainer's machine."""
    if isinstance(recipe, list) and all(isinstance(step, str | dict) for step in recipe):
        return recipe
    return [describe(step) for step in load_recipe(recipe or [])]


Side = Annotated[int, Field(ge=32, le=1024), AfterValidator(_power_of_two)]
Width = Annotated[int, Field(ge=1, le=2048)]
Depth = Annotated[int, Field(ge=1, le=32)]
Recipe = Annotated[Any, AfterValidator(_spelt_out)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def from_layers(cls, *layers: Mapping[str, Any]) -> Self:
        """The defaults, changed by each layer in turn. A name may reach into a section, as `images.width` does."""
        merged: dict[str, Any] = {}
        for layer in layers:
            _merge(merged, layer)
        try:
            return cls.model_validate(merged)
        except ValidationError as error:
            problem = error.errors()[0]
            name = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                raise InputError(f"there is no setting {name!r}") from None
            cause = problem.get("ctx", {}).get("error") or problem["msg"]
            raise InputError(f"{name}={problem['input']!r}: {cause}" if name else str(cause)) from None


def _merge(target: dict[str, Any], layer: Mapping[str, Any]) -> None:
    for dotted, value in layer.items():
        name, _, rest = str(dotted).partition(".")
        if rest or isinstance(value, Mapping):
            if not isinstance(target.get(name), dict):
                target[name] = {}
            _merge(target[name], {rest: value} if rest else value)
        else:
            target[name] = value
