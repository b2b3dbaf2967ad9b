"""The steps that `[backhaul]` adds to the pipeline. The rule itself is `constraints/connected.py`."""
