"""Compares the product with the second reading: `python tests/second_reading/run.py FIRST COUNT`.

Disagreeing programs go to stdout as theorem files, and the counts to stderr.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from second_reading.compare import Comparison


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument(
        "--facts", type=int, default=1, metavar="K", help="check claims on the prompt at every K-th seed"
    )
    parser.add_argument("--claims", type=int, default=1, metavar="K", help="the same, for claims on the network")
    parser.add_argument("--brief", action="store_true", help="print a line for each disagreement, not its file")
    parser.add_argument("--seconds", type=float, default=2, help="processor time for one check")
    options = parser.parse_args()
    comparison, started = Comparison(options.seconds), time.monotonic()
    for seed in range(options.first, options.first + options.count):
        facts, claims = (every > 0 and seed % every == 0 for every in (options.facts, options.claims))
        for found in comparison.add(seed, facts, claims)[:1]:
            print(str(found).split("\n")[0][:300] if options.brief else found, flush=True)
    comparison.close()
    kinds = Counter(kind for _, kind in {(found.seed, found.kind) for found in comparison.disagreements})
    rows = [*sorted(comparison.counts.items()), *((f"disagreements: {kind}", n) for kind, n in sorted(kinds.items()))]
    rows.append(("programs that disagree", len({found.seed for found in comparison.disagreements})))
    for label, count in [*rows, ("seconds", round(time.monotonic() - started))]:
        print(f"{count:7}  {label}", file=sys.stderr)
    return bool(comparison.disagreements)


if __name__ == "__main__":
    sys.exit(main())
