"""Which names a block of statements writes, and which of them are read afterwards."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def walk_scope(nodes: Iterable[ast.AST], skip: tuple[type, ...] = SCOPES) -> Iterator[ast.AST]:
    """The nodes and their descendants, but not what is inside a node of a class in `skip`."""
    for node in nodes:
        yield node
        if not isinstance(node, skip):
            yield from walk_scope(ast.iter_child_nodes(node), skip)


def written(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that the statements bind or delete."""
    names: set[Any] = set()
    for node in walk_scope(nodes, SCOPES + _COMPREHENSIONS):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, _COMPREHENSIONS):
            names.update(n.target.id for n in walk_scope([node]) if isinstance(n, ast.NamedExpr))
        elif isinstance(node, (*SCOPES, ast.ExceptHandler, ast.pattern)):
            names.add(getattr(node, "name", None) or getattr(node, "rest", None))
    return names - {None}


def read(*nodes: ast.AST | None) -> set[str]:
    """The names that the nodes, or functions inside them, may read."""
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names |= {node.target.id} | read(node.value)
        elif node is not None:
            names |= read(*ast.iter_child_nodes(node)) - _own_names(node)
    return names


def _own_names(node: ast.AST) -> set[str]:
    """The names that mean something else inside `node`."""
    if isinstance(node, _COMPREHENSIONS):
        return written(g.target for g in node.generators) - read(node.generators[0].iter)
    if isinstance(node, (ast.FunctionDef, ast.Lambda)):
        body = node.body if isinstance(node.body, list) else []
        shared = declared(body, ast.Nonlocal) | read(*node.args.defaults, *node.args.kw_defaults)
        return (parameters_of(node) | written(body)) - shared
    return set()


def parameters_of(function: ast.FunctionDef | ast.Lambda) -> set[str]:
    return {node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)}


def declared(body: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    return {name for node in walk_scope(body) if isinstance(node, kind) for name in node.names}


def captured(body: Iterable[ast.AST]) -> set[str]:
    """The names that inner functions read, whenever those are called."""
    return read(*(node for node in walk_scope(body) if isinstance(node, SCOPES)))


def written_places(nodes: Sequence[ast.AST]) -> list[ast.Attribute | ast.Subscript]:
    """The targets such as `self.total` or `d["k"]`, which mean one place throughout the block."""
    changing = written(nodes)

    def is_fixed(node: ast.AST) -> bool:
        if isinstance(node, ast.Attribute):
            return is_fixed(node.value) and not node.attr.startswith("__")
        if isinstance(node, ast.Subscript):
            return is_fixed(node.value) and is_fixed(node.slice)
        return isinstance(node, ast.Constant) or (
            isinstance(node, ast.Name) and node.id not in changing
        )

    targets = [n for n in walk_scope(nodes) if isinstance(n, (ast.Attribute, ast.Subscript))]
    by_text = {ast.unparse(n): n for n in targets if isinstance(n.ctx, ast.Store) and is_fixed(n)}
    return list(by_text.values())


class Liveness:
    """For each `if` and loop of a body without jumps, the names that may be read before a write.

    `after` has those at its end, and for a loop `at_start` those at the start of an iteration.
    """

    def __init__(self, body: Sequence[ast.stmt], at_exit: set[str]) -> None:
        self.after: dict[ast.AST, set[str]] = {}
        self.at_start: dict[ast.AST, set[str]] = {}
        self._block(body, at_exit)

    def _block(self, body: Sequence[ast.stmt], live: set[str]) -> set[str]:
        for node in reversed(body):
            self.after[node] = self.after.get(node, set()) | live
            live = self._statement(node, live)
        return live

    def _statement(self, node: ast.stmt, live: set[str]) -> set[str]:
        if isinstance(node, ast.If):
            return read(node.test) | self._block(node.body, live) | self._block(node.orelse, live)
        if isinstance(node, (ast.While, ast.For)):
            head = read(node.test) if isinstance(node, ast.While) else read(node.target)
            head |= set(getattr(node, "stop_flags", ()))
            target = written([node.target]) if isinstance(node, ast.For) else set()
            start = self.at_start[node] = head | (self._block(node.body, head) - target)
            self._block(node.body, start | live)
            return start | live | (read(node.iter) if isinstance(node, ast.For) else set())
        if isinstance(node, ast.With):
            return read(*node.items) | (self._block(node.body, live) - written(node.items))
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom, *SCOPES)):
            return read(node) | (live - written([node]))
        # In `try` and `match`, any block may follow any part of another.
        live = live | read(node)
        for holder in [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]:
            for field in ("body", "orelse", "finalbody"):
                self._block(getattr(holder, field, []), live)
        return live
