"""Which claims rest on which."""

from collections.abc import Iterable

Node = tuple[str, str]  # (result id, claim name)


def dependents(edges: Iterable[tuple[Node, Node]], changed: Iterable[Node]) -> list[str]:
    """The other results that rest on a changed claim, directly or not. An edge leads from a claim to its user."""
    import networkx  # slow to import, and needed only here

    graph, sources = networkx.DiGraph(list(edges)), list(changed)
    reached = {later for node in sources if node in graph for later in networkx.descendants(graph, node)}
    return sorted({result for result, _ in reached} - {result for result, _ in sources})
