from benchmarks import common, label_quality
from benchmarks.label_quality.consensus import consensus
from benchmarks.label_quality.review import clean, review
from benchmarks.label_quality.teams import teams, warnings

parts = {part.__name__: part for part in (clean, review, consensus, teams, warnings)}
parser = common.arguments(label_quality.__doc__)
parser.add_argument("--only", choices=parts)
args = parser.parse_args()
for part in [args.only] if args.only else parts:
    parts[part](args.data)
