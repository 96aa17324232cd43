"""Where a mind map's nodes go. A point is a node's top left corner, in pixels, and a tree grows to the right."""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Point = tuple[int, int]

NODE_WIDTH, NODE_HEIGHT = 220, 72
COLUMN, ROW = NODE_WIDTH + 80, NODE_HEIGHT + 24


def free_spot(taken: Collection[Point], beside: Point | None = None, *, columns: int = 1) -> Point:
    """The first place, going down, that overlaps nothing: some columns from `beside`, or else below everything."""
    if beside is None:
        return (min(x for x, _ in taken), max(y for _, y in taken) + ROW) if taken else (0, 0)
    x, y = beside[0] + columns * COLUMN, beside[1]
    for other in sorted(other_y for other_x, other_y in taken if abs(other_x - x) < NODE_WIDTH):
        if abs(other - y) < ROW:
            y = other + ROW
    return x, y


def tidy(nodes: Sequence[Key], edges: Iterable[tuple[Key, Key]]) -> dict[Key, Point]:
    """Each leaf gets a row, and each parent the middle of its children. Siblings keep the order of `nodes`."""
    roots, children = _spanning_forest(nodes, edges)
    depth = dict.fromkeys(roots, 0)
    top_down, waiting = [], roots[::-1]
    while waiting:
        top_down.append(node := waiting.pop())
        depth |= dict.fromkeys(children[node], depth[node] + 1)
        waiting += children[node][::-1]
    y = {leaf: row * ROW for row, leaf in enumerate(node for node in top_down if not children[node])}
    for node in reversed(top_down):
        if below := children[node]:
            y[node] = (y[below[0]] + y[below[-1]]) // 2
    return {node: (depth[node] * COLUMN, y[node]) for node in nodes}


def _spanning_forest(nodes: Sequence[Key], edges: Iterable[tuple[Key, Key]]) -> tuple[list[Key], dict[Key, list[Key]]]:
    """A node with several parents goes under the one nearest a root. A ring is opened at its first node."""
    order = {node: position for position, node in enumerate(nodes)}
    targets: dict[Key, set[Key]] = defaultdict(set)
    for source, target in edges:
        targets[source].add(target)
    with_parent = set().union(*targets.values())
    roots: list[Key] = []
    children: dict[Key, list[Key]] = {}
    for root in sorted(nodes, key=lambda node: node in with_parent):
        if root not in children:
            roots.append(root)
            children[root] = []
            waiting = deque([root])
            while waiting:
                node = waiting.popleft()
                children[node] = sorted((one for one in targets[node] if one not in children), key=order.__getitem__)
                children |= {child: [] for child in children[node]}
                waiting += children[node]
    return roots, children
