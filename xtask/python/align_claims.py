"""Prints how many claims a second LangExtract aligns with a report. Standard input is {"text": ..., "claims": [...]}."""

import json
import sys
import time

from langextract import data, resolver

SECONDS = 2.0


def main() -> None:
    job = json.load(sys.stdin)
    aligner = resolver.Resolver()
    started, aligned = time.process_time(), 0
    while time.process_time() - started < SECONDS:
        extractions = [data.Extraction("lab", claim) for claim in job["claims"]]
        aligned += len(list(aligner.align(extractions, job["text"], 0, 0)))
    print(aligned / (time.process_time() - started))


if __name__ == "__main__":
    main()
