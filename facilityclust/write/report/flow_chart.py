"""The flows from the plants to the demand, as a Sankey diagram."""

from collections import Counter

from facilityclust.model.solution import Solution
from facilityclust.write.deliveries import DEMAND, deliveries
from facilityclust.write.maps.palette import COLOURS, INK, MUTED
from facilityclust.write.report.facilities import ShownFacilities
from facilityclust.write.report.headline import Summary
from facilityclust.write.report.page import PageSection
from facilityclust.write.report.plotting import chart, plain, tip
from facilityclust.write.units import Units
from facilityclust.write.words import figure, level_name

MOST_NODES = 20
"""Of a level, and of the products. The others share one more."""
_OPACITY = 0.45
_LEAST_PX = 360
_NODE_PX = 32

Node = tuple[int, str]
"""Its level, which is 0 for the demand, and its label."""


def flow_chart(solution: Solution, facilities: ShownFacilities, summary: Summary) -> PageSection | None:
    if not solution.problem.levels[-1].supply:
        return None
    products = solution.problem.demand.places.products
    names = [*products[:MOST_NODES], "other products"]
    node_of = _facility_nodes(facilities, summary)
    flows: dict[tuple[Node, Node, int], float] = {}
    for source, target, product, load in zip(*(each.tolist() for each in deliveries(solution)), strict=True):
        kind = min(product, MOST_NODES)
        demand = (0, f"Demand: {names[kind]}" if products else "Demand")
        key = node_of[source], demand if target == DEMAND else node_of[target], kind
        flows[key] = flows.get(key, 0.0) + load
    if not flows:
        return None
    nodes = sorted({node for key in flows for node in key[:2]}, reverse=True)
    kinds = {target: kind for _, target, kind in flows if not target[0]}
    units = Units.of(summary)
    node = {
        "label": [plain(label) for _, label in nodes],
        "color": [_colour(kinds[each]) if each in kinds else MUTED for each in nodes],
        "line": {"width": 0},
        "pad": 14,
        "thickness": 14,
        "hovertemplate": "%{label}: %{value:,.6~r}<extra></extra>",
    }
    link = {
        "source": [nodes.index(source) for source, _, _ in flows],
        "target": [nodes.index(target) for _, target, _ in flows],
        "value": list(flows.values()),
        "color": [_faint(_colour(kind)) for _, _, kind in flows],
        "customdata": [
            tip(f"{source[1]} to {target[1]}", names[kind] if products else "", units.loaded(figure(load)))
            for (source, target, kind), load in flows.items()
        ],
        "hovertemplate": "%{customdata}<extra></extra>",
    }
    sankey = {"type": "sankey", "node": node, "link": link, "textfont": {"color": INK, "size": 12}}
    height = max(_LEAST_PX, _NODE_PX * max(Counter(level for level, _ in nodes).values()))
    text = "The width of a band is its load" + (", and its colour the product." if products else ".")
    text += " Loads are means over the periods." if summary["periods"] else ""
    drawn = chart([sankey], {}, {}, height=height)
    return PageSection("flows", "From the plants to the demand", text, drawn, wide=True)


def _facility_nodes(facilities: ShownFacilities, summary: Summary) -> list[Node]:
    """For each line of facilities.csv."""
    nodes: list[Node] = []
    for level in summary["levels"]:
        number = level["level"]
        nodes += [(number, f"other {level_name(number, level['name'])}")] * level["k"]
        for line in facilities.largest(number, MOST_NODES):
            nodes[line] = number, facilities.labels[line]
    return nodes


def _colour(product: int) -> str:
    return COLOURS[product % len(COLOURS)]


def _faint(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{_OPACITY})"
