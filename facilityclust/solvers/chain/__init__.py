"""Supply chains: multi-commodity, multi-period facility location with concave stock.

For given facilities, the flows are a linear program with few coupling rows: the capacities and the promises. `dual`
prices those, and so values a design in about a millisecond. `anneal` searches the designs with it, from the starts of
`design`. `routing` turns the prices into a real assignment on the one formulation, and `volume` bounds the total.
"""
