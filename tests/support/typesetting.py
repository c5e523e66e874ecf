import re
import shutil
import subprocess

import pytest

needs_tex = pytest.mark.skipif(shutil.which("pdflatex") is None, reason="no pdflatex")


def complaints(folder, name="appendix.tex"):
    for _ in range(2):
        command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", name]
        log = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.decode("latin-1")
    return re.findall(r"^.*(?:Overfull|undefined|multiply.defined).*\n.*", log, re.MULTILINE)
