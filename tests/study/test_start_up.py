"""What every run pays for before it reads its scenario."""

import subprocess
import sys


def test_importing_the_solvers_leaves_scipys_sparse_matrices_to_those_that_use_them():
    script = "import sys, facilityclust.study.api; print('scipy.sparse' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "False", done.stderr
