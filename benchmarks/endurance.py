"""Labels under 100 kills, and memory over 1,000 rounds."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import common
from tests.support import endurance


def main() -> None:
    with TemporaryDirectory() as folder:
        counts = endurance.kills(Path(folder), 100)
        gained = endurance.growth(Path(folder))
    rows = [[name, f"{count:,}"] for name, count in counts.items()]
    common.publish("kills", common.table(["Over 100 kills", "Count"], rows))
    rows = [[name, f"{size / 1000:,.0f} kB"] for name, size in gained.items()]
    table = common.table(["Over 1,000 rounds", "Growth"], rows)
    common.publish("growth", f"{table}\n\nMeasured on {common.machine()}.")


if __name__ == "__main__":
    main()
