import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks import common, speed
from benchmarks.speed.groups import million, reports, requests, rounds, start, steps, team, vectors
from benchmarks.speed.run import ALL_TWEETS, Run, Tweets

GROUPS = {
    "steps": steps,
    "vectors": vectors,
    "team": team,
    "rounds": rounds,
    "reports": reports,
    "million": million,
    "requests": requests,
    "start": start,
}


def main() -> None:
    parser = common.arguments(speed.__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, help="these tables")
    parser.add_argument(
        "--tweets", type=int, default=ALL_TWEETS, help="fewer, for a trial that rewrites no table"
    )
    arguments = parser.parse_args()
    # The peers' process is spawned, since a fork after PyTorch has run can hang.
    with ProcessPoolExecutor(1, get_context("spawn")) as peers:
        run = Run(Tweets(arguments.data, arguments.tweets), peers)
        for name in arguments.only:
            began = time.monotonic()
            run.publish(f"speed-{name}", GROUPS[name].measure(run))
            print(f"`{name}` took {time.monotonic() - began:.0f} s.", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
