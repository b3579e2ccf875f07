"""Refusing a query by its shape, before it is validated or run."""

from dataclasses import dataclass, field

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    InlineFragmentNode,
    SelectionSetNode,
)
from graphql.language import ExecutableDefinitionNode

from antecede.server import limits
from antecede.server.refusals import RefusalError


@dataclass
class Shape:
    """Counted with every fragment written out, wherever it is used."""

    fragments: dict[str, SelectionSetNode]
    selections: int = 0
    aliases: int = 0
    roots: set[str] = field(default_factory=set)

    def walk(self, selected: SelectionSetNode | None, depth: int) -> None:
        for selection in selected.selections if selected else ():
            self.selections += 1
            _within(self.selections, limits.GRAPHQL_FIELDS, "fields")
            if isinstance(selection, FieldNode):
                self.aliases += selection.alias is not None
                _within(self.aliases, limits.GRAPHQL_ALIASES, "aliases")
                _within(depth, limits.GRAPHQL_DEPTH, "levels")
                if depth == 1:
                    self.roots.add(selection.name.value)
                self.walk(selection.selection_set, depth + 1)
            elif isinstance(selection, InlineFragmentNode):
                self.walk(selection.selection_set, depth)
            elif isinstance(selection, FragmentSpreadNode):
                self.walk(self.fragments.get(selection.name.value), depth)


def root_fields(document: DocumentNode) -> set[str]:
    """The names of the queries that the document makes, if it is within the limits."""
    parts = [part for part in document.definitions if isinstance(part, ExecutableDefinitionNode)]
    fragments = [part for part in parts if isinstance(part, FragmentDefinitionNode)]
    shape = Shape({part.name.value: part.selection_set for part in fragments})
    for part in parts:
        if not isinstance(part, FragmentDefinitionNode):
            shape.walk(part.selection_set, 1)
    unused = Shape({})  # validation reads these too
    for part in fragments:
        unused.walk(part.selection_set, 1)
    return shape.roots


def _within(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise RefusalError(400, f"a query may have {limit} {what}")
