"""pip, with no network, into a folder of the test's own."""

import subprocess
import sys


def pip_install(package, target):
    options = ["--no-build-isolation", "--no-deps", "--no-index", "--no-compile", "--no-cache-dir"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "--target", target, package], check=True)
