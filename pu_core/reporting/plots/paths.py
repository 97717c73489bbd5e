"""A small drawing of the paths from one node, as SVG."""

import itertools
from html import escape

from pu_core.reporting.plots.style import ESTIMATE, NEUTRAL, POSITIVE

_STEP, _LINE, _MARGIN = 150, 44, 60  # pixels
_LETTERS = 16

Node = tuple[str, bool]  # its name, and whether it is positive


def paths_svg(paths: list[list[Node]]) -> str:
    """The paths share their first node, and form a tree that grows to the right."""
    paths = sorted(paths)
    leaves = [
        path for path in paths if not any(other != path and other[: len(path)] == path for other in paths)
    ]
    lines: dict[Node, list[int]] = {}
    for line, path in enumerate(leaves):
        for node in path:
            lines.setdefault(node, []).append(line)
    spots = {
        node: (_MARGIN + _STEP * depth, 14 + _LINE * sum(lines[node]) / len(lines[node]))
        for path in leaves
        for depth, node in enumerate(path)
    }
    links = {(spots[first], spots[second]) for path in leaves for first, second in itertools.pairwise(path)}
    shapes = [
        f'<path d="M{x} {y}L{to_x} {to_y}" stroke="{NEUTRAL}"/>' for (x, y), (to_x, to_y) in sorted(links)
    ]
    for (name, is_positive), (x, y) in spots.items():
        colour = ESTIMATE if x == _MARGIN else POSITIVE if is_positive else NEUTRAL
        label = name if len(name) <= _LETTERS else f"…{name[1 - _LETTERS :]}"
        shapes.append(f'<circle cx="{x}" cy="{y}" r="7" fill="{colour}"/>')
        shapes.append(f'<text x="{x}" y="{y + 21}" fill="{NEUTRAL}">{escape(label)}</text>')
    width, height = 2 * _MARGIN + _STEP * (max(map(len, paths)) - 1), _LINE * len(leaves)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="12" '
        f'font-family="sans-serif" text-anchor="middle">{"".join(shapes)}</svg>'
    )
