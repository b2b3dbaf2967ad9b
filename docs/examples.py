"""Draw the pictures of the worked examples, each as `--export png` does but smaller.

python docs/examples.py [NAME ...]
"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

import facilityclust

DOCS = Path(__file__).parent


def shrink(drawn: Path, name: str) -> None:
    with Image.open(drawn) as picture:
        small = picture.convert("RGB").reduce(2)
    small.quantize(256, Image.Quantize.FASTOCTREE).save(DOCS / f"{name}.png", optimize=True)


for name in sys.argv[1:] or ("warehouses", "masts", "post", "backhaul", "distributor"):
    with tempfile.TemporaryDirectory() as folder:
        scenario = DOCS.parent / "scenarios" / name / f"{name}.toml"
        facilityclust.run(scenario).write(folder, export="png")
        shrink(Path(folder, "plan.png"), name)
        if name == "backhaul":
            facilityclust.link(scenario, "H164", "south-east").write_png(Path(folder, "hop.png"))
            shrink(Path(folder, "hop.png"), "hop")
