"""`python3 -m tests.bench [NAME...]` runs each module here that has `figures()`, and exits 1 if one misses."""

import importlib
import sys
from pathlib import Path

missed = 0
for name in sys.argv[1:] or sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py")):
    for figure in getattr(importlib.import_module(f"tests.bench.{name}"), "figures", list)():
        miss = figure.most is not None and figure.value > figure.most
        target = "" if figure.most is None else f"{'MISSED' if miss else 'within'} {figure.most:g}"
        print(f"{name:10} {figure.what:66} {figure.value:9.2f} {figure.unit:3} {target}", flush=True)
        missed += miss
sys.exit(bool(missed))
