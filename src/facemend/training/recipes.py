"""The recipes by name, and their options."""

import ast
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from facemend.errors import FacemendError
from facemend.training.context_encoder.recipe import ContextEncoderRecipe
from facemend.training.degnet.recipe import DegnetRecipe
from facemend.training.detail.recipe import DetailRecipe
from facemend.training.fcenet.recipe import FcenetRecipe
from facemend.training.finder.recipe import FinderRecipe
from facemend.training.geometry.recipe import GeometryRecipe
from facemend.training.painter.recipe import PainterRecipe
from facemend.training.recipe import Options, Recipe

RECIPES: dict[str, type[Recipe]] = {
    "finder": FinderRecipe,
    "geometry": GeometryRecipe,
    "painter": PainterRecipe,
    "detail": DetailRecipe,
    "fcenet": FcenetRecipe,
    "degnet": DegnetRecipe,
    "context-encoder": ContextEncoderRecipe,
}


def recipe_named(name: str) -> type[Recipe]:
    if name not in RECIPES:
        raise FacemendError(f"there is no recipe {name!r}; choose from {', '.join(RECIPES)}")
    return RECIPES[name]


def preset_settings(recipe: str, names: Sequence[str]) -> dict[str, Any]:
    """The settings of several presets, of which later ones win."""
    presets = recipe_named(recipe).presets
    if unknown := [name for name in names if name not in presets]:
        raise FacemendError(f"the recipe {recipe} has no preset {unknown[0]!r}; it has {', '.join(presets) or 'none'}")
    return {key: value for name in names for key, value in presets[name].items()}


def parse_settings(assignments: Sequence[str]) -> dict[str, Any]:
    """`name=value` texts, with values written as in Python."""
    settings = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        try:
            settings[name.strip()] = ast.literal_eval(value.strip())
        except (ValueError, SyntaxError) as error:
            raise FacemendError(f"--set {assignment}: expected name=number, or name=number,number,...") from error
    return settings


def options_of(recipe: str, settings: Mapping[str, Any]) -> Options:
    """A recipe's default options, changed by `settings`."""
    options = recipe_named(recipe).options_type()
    defaults = dataclasses.asdict(options)
    checked: dict[str, Any] = {}
    for name, value in settings.items():
        if name not in defaults:
            raise FacemendError(f"the recipe {recipe} has no setting {name!r}; it has {', '.join(defaults)}")
        checked[name] = tuple(value) if isinstance(value, list) else value
        if not _is_like(checked[name], defaults[name]):
            raise FacemendError(f"the setting {name} must be like {defaults[name]} and not negative, but is {value!r}")
    return dataclasses.replace(options, **checked)


def _is_like(value: Any, default: Any) -> bool:
    if isinstance(default, tuple):
        return isinstance(value, tuple) and len(value) == len(default) and all(map(_is_like, value, default))
    return isinstance(value, int | type(default)) and value >= 0
