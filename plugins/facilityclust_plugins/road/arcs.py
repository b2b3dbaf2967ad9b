"""The weighted graph that routes are searched in, and the vertices by which places on a link enter it."""

from typing import NamedTuple

import numpy as np

from facilityclust import highways
from facilityclust_plugins.road.arrays import Bools, Floats, Ints
from facilityclust_plugins.road.graph import Graph
from facilityclust_plugins.road.turns import Turns
from facilityclust_plugins.road.weights import Scale, scale_for, weigh


class Arcs(NamedTuple):
    tail: Ints
    head: Ints
    weight: Floats
    drives: Ints
    """The directed link that each arc goes along, or -1."""
    vertices: int
    position: Floats
    """Of the first vertices, which are all that a route may pass through."""


class Links(NamedTuple):
    """What a search needs of each link."""

    km: Floats
    pace: Floats
    """Minutes a km, forward and backward; infinite against a one-way road."""
    local: Bools
    leave: Ints
    """Forward and backward: the vertex at the far end, for a trip that starts on the link."""
    arrive: Ints
    """Forward and backward: the vertex at the near end, for a trip that ends on the link."""
    leave_junction: Ints
    """The vertices for a trip that starts at the link's first junction, or at its last."""
    arrive_junction: Ints

    def turned_round(self) -> "Links":
        """For a search against the arcs."""
        return self._replace(
            pace=self.pace[:, ::-1].copy(),
            leave=self.arrive[:, ::-1].copy(),
            arrive=self.leave[:, ::-1].copy(),
            leave_junction=self.arrive_junction,
            arrive_junction=self.leave_junction,
        )

    def renumbered(self, number: Ints) -> "Links":
        return self._replace(
            leave=number[self.leave],
            arrive=number[self.arrive],
            leave_junction=number[self.leave_junction],
            arrive_junction=number[self.arrive_junction],
        )


class _Builder:
    def __init__(self, vertices: int) -> None:
        self._vertices = vertices
        self._parts: list[tuple[Ints, Ints, Floats, Ints]] = []

    def new_vertices(self, count: int) -> Ints:
        self._vertices += count
        return np.arange(self._vertices - count, self._vertices)

    def add(
        self,
        tail: Ints,
        head: Ints,
        weight: Floats | float,
        where: Bools | slice = slice(None),
        drives: Ints | int = -1,
    ) -> None:
        weights = np.broadcast_to(weight, tail.shape)
        links = np.broadcast_to(drives, tail.shape)
        self._parts.append((tail[where], head[where], weights[where], links[where]))

    def arcs(self, position: Floats) -> Arcs:
        tail, head, weight, drives = (np.concatenate(column) for column in zip(*self._parts, strict=True))
        return Arcs(tail, head, weight, drives, self._vertices, position)


def node_based(graph: Graph, profile: highways.RoutingProfile) -> tuple[Links, Arcs, Scale]:
    """For a walker, who turns freely and is no through traffic. The vertices are the junctions."""
    scale, link_weight = _link_weights(graph, profile, turn_minutes=0.0)
    builder = _Builder(len(graph.junction_node))
    builder.add(graph.tail, graph.head, link_weight, graph.allowed.ravel(), drives=np.arange(graph.pace.size))
    local = np.zeros(len(graph.km), bool)
    links = Links(graph.km, graph.pace, local, graph.ends[:, ::-1].copy(), graph.ends, graph.ends, graph.ends)
    return links, builder.arcs(graph.position), scale


def edge_based(
    graph: Graph, turns: Turns, local_link: Bools, profile: highways.RoutingProfile
) -> tuple[Links, Arcs, Scale]:
    """The first vertices are the states, each at the start of its link.

    A route enters local roads as seldom as it can, so it takes no short cut through them. Local states stand twice:
    a trip that begins on them stays in the second copy until it reaches a public road. It pays an entry to end
    there, just as if it had gone round by public roads, and so takes the quicker of the two.
    """
    turn_minutes = turns.seconds / 60 / profile.speed_factor
    scale, link_weight = _link_weights(graph, profile, turn_minutes.sum())
    turn_weight = weigh(scale, turn_minutes, np.zeros(len(turn_minutes)))
    link = turns.state_link
    before = turns.before
    after = turns.after
    state = np.arange(len(link))
    allowed = graph.allowed.ravel()[link]
    local = local_link[link // 2]
    drive = link_weight[link]
    builder = _Builder(len(state))

    # From link to link.
    entry = scale.entry * (local[after] & ~local[before])
    builder.add(before, after, drive[before] + turn_weight + entry, drives=link[before])
    beginning = state.copy()
    beginning[local] = builder.new_vertices(int(local.sum()))
    builder.add(beginning[before], beginning[after], drive[before] + turn_weight, local[before], drives=link[before])
    builder.add(beginning, state, scale.entry, local)

    # Trips that start or end on a link. They have no history, and may arrive with any.
    plain = state < graph.pace.size
    leave = np.zeros(len(state), np.int64)
    leave[plain] = builder.new_vertices(graph.pace.size)
    onward = np.where(local[before], beginning[after], after)
    builder.add(leave[before], onward, turn_weight + entry, plain[before])
    arrive = state[plain]
    copied = np.unique(link[~plain])
    arrive[copied] = builder.new_vertices(len(copied))
    builder.add(state, arrive[link], 0.0, arrive[link] != link)

    # Trips that start or end at a junction, by any of its roads.
    junctions = len(graph.junction_node)
    source = builder.new_vertices(junctions)
    sink = builder.new_vertices(junctions)
    head = graph.head[link]
    public = np.isin(head, graph.ends[~local_link])
    builder.add(source, sink, 0.0)
    builder.add(source[graph.tail[link]], beginning, 0.0, allowed & plain)
    builder.add(state, sink[head], drive, allowed, drives=link)
    builder.add(beginning, sink[head], drive, allowed & local & public, drives=link)
    builder.add(leave, sink[head], np.where(public, 0.0, scale.entry), allowed & plain)

    links = Links(
        km=graph.km,
        pace=graph.pace,
        local=local_link,
        leave=leave[plain].reshape(-1, 2),
        arrive=arrive.reshape(-1, 2),
        leave_junction=source[graph.ends],
        arrive_junction=sink[graph.ends],
    )
    position = graph.position[graph.tail[np.append(link, link[local])]]
    return links, builder.arcs(position), scale


def _link_weights(graph: Graph, profile: highways.RoutingProfile, turn_minutes: float) -> tuple[Scale, Floats]:
    """The scale, given the time of all turns together; and the weight of each directed link that is allowed."""
    km = graph.km.repeat(2)
    minutes = km * np.where(graph.allowed, graph.pace, 0).ravel()
    # A route may pass a link again: with another history, or after it started there.
    passes = 4
    scale = scale_for(profile.by_distance, passes * (minutes.sum() + turn_minutes))
    return scale, weigh(scale, minutes, km)
