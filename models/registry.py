"""The models that the nightly knows. Each runs by default, under its own name."""

from pkgutil import resolve_name

from models.protocol import Model

REGISTRY: dict[str, str] = {
    # name: "module:class"
}


def model_type(name: str) -> type[Model]:
    return resolve_name(REGISTRY[name])
