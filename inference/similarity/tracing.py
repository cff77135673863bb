"""From lines one pixel wide to polylines."""

import numpy as np
from scipy import sparse, spatial
from scipy.sparse import csgraph

from crackgen.patterns import Floats
from inference.similarity.ink import Mask

SPACING_PX = 4
MOST_LINES = 100
HEADING_POINTS, LONGEST_EXTENSION = 8, 0.06


def trace_lines(pixels: Floats, *, shortest_px: float) -> list[Floats]:
    """Polylines of x and y. The longest way through each figure comes first, then its branches."""
    pending = [pixels]
    lines: list[Floats] = []
    while pending and len(lines) < MOST_LINES:
        points = pending.pop()
        if len(points) < 2:
            continue
        tree = spatial.KDTree(points)
        graph = sparse.csr_array(tree.sparse_distance_matrix(tree, 1.5))
        count, figures = csgraph.connected_components(graph, directed=False)
        for figure in np.flatnonzero(np.bincount(figures, minlength=count) > shortest_px / 2):
            members = np.flatnonzero(figures == figure)
            path = members[_longest_path(graph[members][:, members])]
            if np.hypot(*np.ptp(points[path], axis=0)) >= shortest_px:
                lines.append(points[np.r_[path[:-1:SPACING_PX], path[-1]]])
                gaps, _ = spatial.KDTree(points[path]).query(points[members])
                pending.append(points[members[gaps > SPACING_PX]])
    return lines


def extended(line: Floats, ink: Mask, masonry: Mask) -> Floats:
    """An end that was lost in the ink of an outline is carried on to the edge of the masonry."""
    for _ in range(2):
        line = line[::-1]
        heading = line[-1] - line[-min(len(line), HEADING_POINTS)]
        steps = np.arange(1, LONGEST_EXTENSION * max(ink.shape))[:, None]
        ahead = line[-1] + steps * heading / max(np.hypot(*heading), 1)
        x, y = ahead.round().clip(0, np.array(ink.shape[::-1]) - 1).astype(int).T
        if (edge := (~masonry[y, x]).argmax()) and ink[y[:edge], x[:edge]].all():
            line = np.vstack([line, ahead[edge]])
    return line


def _longest_path(graph: sparse.csr_array) -> list[int]:
    """The farthest point from anywhere is one end, and the farthest from that is the other."""
    start = int(csgraph.dijkstra(graph, indices=0).argmax())
    distances, previous = csgraph.dijkstra(graph, indices=start, return_predecessors=True)
    path = [int(distances.argmax())]
    while path[-1] != start:
        path.append(int(previous[path[-1]]))
    return path
