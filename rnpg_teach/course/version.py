"""Tell when a learner's function has changed, or anything of theirs that it uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType


@dataclass(frozen=True, eq=False)
class Version:
    """Equal to another that holds the very same objects. Running a cell again makes new ones."""

    parts: tuple[object, ...]

    @classmethod
    def of(cls, function: object) -> "Version":
        """The function, each global that it names, and so on through the functions among those."""
        namespace, parts, seen = getattr(function, "__globals__", {}), [function], set()
        for part in parts:
            if isinstance(part, FunctionType) and part.__globals__ is namespace:
                for name in _names(part.__code__):
                    if name in namespace and name not in seen:
                        seen.add(name)
                        parts.append(namespace[name])
        return cls(tuple(parts))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Version) and list(map(id, self.parts)) == list(map(id, other.parts))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # an inner function or a comprehension
            yield from _names(constant)
