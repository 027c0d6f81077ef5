"""How a study names an objective or an optimizer: `LABEL=USE(setting=value, ...)`."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

Thing = TypeVar("Thing")

# A label, such as DE/rand/1, has no colon and does not begin as a path does, and brackets count
# only around settings. So `rvm:C:\data\a=b (1).csv` is all USE.
_ENTRY = re.compile(r"(?:(?![./~])([^=:(\\]+)=)?(.+?)(?:\((\s*\w+\s*=.*)\))?", re.DOTALL)


class Entry(BaseModel):
    """One objective or optimizer, given as text or as a table of `study.toml`.

    Attributes:
        use: A registered name, perhaps with `:argument`; `file.py:name`; or the path of a table.
        label: Its name in the results; by default `use` with the settings, which are the rest.
    """

    model_config = ConfigDict(extra="allow", str_strip_whitespace=True)

    use: str
    label: str = ""

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords for the optimizer's class or the objective's factory."""
        return dict(self.model_extra or {})

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return _parse(value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _fill_label(self) -> Self:
        self.label = self.label or with_settings(self.use, self.settings)
        return self


def entry(text: str) -> Entry:
    """Read `LABEL=USE(setting=value, ...)`, of which only USE is needed."""
    return Entry(**_parse(text))


def labelled(given: Any) -> Iterator[tuple[str, Any]]:
    """Each item of one, a list or a dict, with its key if it has one. Text becomes an `Entry`."""
    if isinstance(given, str | Path | BaseModel) or not isinstance(given, Iterable):
        given = [given]
    pairs = given.items() if isinstance(given, Mapping) else (("", item) for item in given)
    for label, item in pairs:
        item = Entry(use=str(item)) if isinstance(item, Path) else item
        yield str(label), entry(item) if isinstance(item, str) else item


def distinct(pairs: list[tuple[str, Thing]], kind: str) -> dict[str, Thing]:
    """By label, of which there must be some, and none twice."""
    if not pairs:
        raise ValueError(f"a study needs at least one {kind}")
    label, count = Counter(label for label, _ in pairs).most_common(1)[0]
    if count > 1:
        raise ValueError(
            f"two {kind}s are called {label!r}; label them, as in LABEL=name or with a dict"
        )
    return dict(pairs)


def split_entries(text: str) -> list[str]:
    """Split at the commas that are outside brackets."""
    parts: list[str] = []
    for part in text.split(","):
        if parts and parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += f",{part}"
        elif part.strip():
            parts.append(part)
    return parts


def with_settings(name: str, settings: Mapping[str, Any]) -> str:
    """`name(setting=value, ...)`, or the name alone."""
    listed = ", ".join(f"{key}={value}" for key, value in settings.items())
    return f"{name}({listed})" if listed else name


def check_reference(reference: str | None, optimizers: Collection[str]) -> None:
    """Refuse a reference that is not one of the optimizers."""
    if reference is not None and reference not in optimizers:
        known = ", ".join(optimizers)
        raise ValueError(f"the reference {reference!r} is not among the optimizers: {known}")


def explain(error: ValidationError) -> str:
    """Pydantic's findings on one line, each with the name of its setting."""
    findings = []
    for found in error.errors():
        problem = "no such setting" if found["type"] == "extra_forbidden" else found["msg"]
        findings.append(f"{'.'.join(map(str, found['loc']))}: {problem}".removeprefix(": "))
    return "; ".join(findings)


def _parse(text: str) -> dict[str, Any]:
    if not (match := _ENTRY.fullmatch(text.strip())):
        raise ValueError("the name of an objective or an optimizer is empty")
    label, use, settings = match.groups("")
    try:
        call = ast.parse(f"f({settings})", mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise SyntaxError
        values = {str(keyword.arg): _value(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError):
        raise ValueError(
            f"cannot read the settings in {text!r}; write them as in lfoa(step=2, population=30)"
        ) from None
    return values | {"use": use, "label": label}


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):  # quotes rarely survive a shell, so a bare word is text
        return {"true": True, "false": False}.get(node.id, node.id)
    return ast.literal_eval(node)
