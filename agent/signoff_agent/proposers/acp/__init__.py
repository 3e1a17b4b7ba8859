"""An agent that speaks the Agent Client Protocol, as the proposer."""

from importlib import import_module

from pydantic import BaseModel


def _load_the_library() -> None:
    """It has hundreds of models, and a run uses a few. This spares each one reading its own source, and being built."""

    def lighten(model: type[BaseModel], /, **_: object) -> None:
        if model.__module__.startswith("acp."):
            model.model_config.update({"use_attribute_docstrings": False, "defer_build": True})

    hook = "__pydantic_init_subclass__"
    usual = vars(BaseModel)[hook]
    setattr(BaseModel, hook, classmethod(lighten))
    try:
        import_module("acp")
    finally:
        setattr(BaseModel, hook, usual)


_load_the_library()
