"""Print the seconds that fhir.resources takes to parse a file's first observations."""

import sys
import time
from itertools import islice

from fhir.resources.R4B.observation import Observation  # type: ignore[import-not-found, unused-ignore]


def main(path: str, count: int) -> None:
    with open(path, "rb") as lines:
        started = time.perf_counter()
        for line in islice(lines, count):
            Observation.model_validate_json(line)
        print(time.perf_counter() - started)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
