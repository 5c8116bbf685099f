"""Coverage and false alarms: python -m benchmarks.online_errors shadow|worse|monitor [RUNS]"""

import sys

from tests.online.simulated import DAYS, SESSIONS, alarm_rate, called_worse, coverage

runs = int(sys.argv[2]) if sys.argv[2:] else 400
if sys.argv[1] == "shadow":
    print("coverage with 3, 8, 30 and 150 sessions")
    for kind in SESSIONS:
        for spread in (0.5, 1.5):
            covered = (
                f"{coverage(kind, sessions, spread, runs):7.1%}" for sessions in (3, 8, 30, 150)
            )
            print(f"{kind:18} sizes spread by {spread}", *covered, flush=True)
elif sys.argv[1] == "worse":
    print("called worse by one measure, with 10, 44, 200 and 2,000 sessions")
    for rates in ((0.2, 0.2), (0.01, 0.01), (0, 0.26), (0.1, 0.15)):
        for spread in (0.5, 1.5):
            called = (f"{called_worse(n, spread, *rates, runs):7.1%}" for n in (10, 44, 200, 2000))
            print(f"faults {rates!s:12} sizes spread by {spread}", *called, flush=True)
else:
    print("false alarms where days differ by 0, 10% and 25%, and the last with a reference of 7")
    for days in DAYS:
        designs = ((0, 14), (0.1, 14), (0.25, 14), (0.25, 7))
        print(
            f"{days:10}", *(f"{alarm_rate(days, w, runs, r):6.1%}" for w, r in designs), flush=True
        )
    print("caught when it has lasted 1, 2, 4 and 8 days, where days differ by 10%")
    shifts = {
        "busy": ({"time": 1.5}, {"time": 2}, {"2.0%": 3}),
        "quiet": ({"time": 2}, {"5.0%": 6}, {"5.0%": 12}),
    }
    for days, each in shifts.items():
        for shift in each:
            caught = (alarm_rate(days, 0.1, runs, shift=shift, lasts=n) for n in (1, 2, 4, 8))
            print(f"{days:6}{shift!s:16}", *(f"{share:5.0%}" for share in caught), flush=True)
