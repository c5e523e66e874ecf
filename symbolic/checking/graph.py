"""Which claims rest on which."""

from collections.abc import Iterable, Sequence
from typing import Any

from .records import ResultReport

Node = tuple[str, str]  # (result id, claim name)


def dependents(edges: Iterable[tuple[Node, Node]], changed: Iterable[Node]) -> list[str]:
    """The other results that rest on a changed claim, directly or not. An edge leads from a claim to its user."""
    import networkx  # slow to import, and needed only here

    graph, sources = networkx.DiGraph(list(edges)), list(changed)
    reached = {later for node in sources if node in graph for later in networkx.descendants(graph, node)}
    return sorted({result for result, _ in reached} - {result for result, _ in sources})


def result_graph(reports: Sequence[ResultReport]) -> Any:
    """A networkx graph of ids, with an edge from each result to those that use it."""
    import networkx

    graph = networkx.DiGraph()
    graph.add_nodes_from(report.id for report in reports)
    graph.add_edges_from((id, r.id) for r in reports for claim in r.claims for id, _ in claim.uses if id != r.id)
    return graph
