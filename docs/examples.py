"""Draw the pictures of the worked examples, each as `--export png` does but smaller.

python docs/examples.py [NAME ...]
"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

import facilityclust

DOCS = Path(__file__).parent

for name in sys.argv[1:] or ("warehouses", "masts", "post", "backhaul", "distributor"):
    with tempfile.TemporaryDirectory() as folder:
        facilityclust.run(DOCS.parent / "scenarios" / name / f"{name}.toml").write(folder, export="png")
        with Image.open(Path(folder, "plan.png")) as picture:
            small = picture.convert("RGB").reduce(2)
    small.quantize(256, Image.Quantize.FASTOCTREE).save(DOCS / f"{name}.png", optimize=True)
