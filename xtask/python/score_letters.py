#!/usr/bin/env python3
"""Measure what a reviewer is shown for held claims about letters, and how negated sentences are marked."""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# Takes a measure, whether the case is right, and what to print if it is not.
Count = Callable[..., None]
NAMES = ("drug", "substance", "condition", "vaccine", "analyte")
# The field that each scripted fault changes.
FIELDS = {
    "dose": ("dose",),
    "value": ("value",),
    "unit": ("unit", "dose"),
    "route": ("route",),
    "frequency": ("frequency",),
    "status": ("status",),
    "reaction": ("reaction",),
    "field": ("reaction",),
    "date": ("start", "end", "onset", "performed", "collected"),
}


def check(gate: str, document: Path | str, claims: list[Json]) -> list[Json]:
    lines = "".join(json.dumps({k: v for k, v in c.items() if k not in ("label", "fault", "place")}) + "\n" for c in claims)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        print(lines, file=file, flush=True)
        command = [gate, "check", str(document), file.name, "--json"]
        run = subprocess.run(command, check=False, capture_output=True, encoding="utf-8")
    answers = [json.loads(line) for line in run.stdout.split("\n") if line]
    assert len(answers) == len(claims), run.stderr
    return answers


def wrong_fields(fault: str) -> tuple[str, ...] | None:
    how, _, what = fault.partition("-")
    if fault in ("invented", "look-alike"):
        return NAMES
    return FIELDS.get(what) if how in ("wrong", "tenfold", "neighbour", "invented") else None


def squeeze(text: str) -> str:
    return "".join(text.casefold().split()).strip(".")


def is_right_passage(claim: Json, answer: Json) -> bool:
    """It has the quote or, for a claim without one, bears out every field."""
    shown = squeeze(answer.get("passage", {}).get("text", ""))
    if answer["verdict"] == "admit" or not shown:
        return answer["verdict"] == "admit"
    quote = squeeze(claim.get("quote", ""))
    return (quote in shown or shown in quote) if quote else not answer["unproved"]


def letters(gate: str, folder: Path, count: Count) -> None:
    for document in sorted(path for path in folder.iterdir() if path.suffix in (".pdf", ".txt")):
        with document.with_suffix(".claims.jsonl").open(encoding="utf-8") as lines:
            claims = [json.loads(line) for line in lines]
        for claim, answer in zip(claims, check(gate, document, claims)):
            if claim["label"] == "true" and claim["place"] == "prose":
                count("sentence_shown", is_right_passage(claim, answer), claim, answer)
            elif fields := wrong_fields(claim.get("fault", "")):
                count("field_named", any(field in answer["unproved"] for field in fields), claim, answer)


def negex(gate: str, path: Path, count: Count) -> None:
    for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
        _, concept, sentence, label = line.split("\t")[:4]
        claim = {"kind": "diagnosis", "condition": " ".join(concept.strip('"').split())}
        with tempfile.NamedTemporaryFile("w", suffix=".txt", encoding="utf-8") as file:
            print(sentence.strip('"'), file=file, flush=True)
            [answer] = check(gate, file.name, [claim])
        is_marked = any(finding["code"] == "quote-negated" for finding in answer["findings"])
        if label.strip() == "Negated":
            count("negated_held", answer["verdict"] == "hold", claim, sentence)
            count("negated_marked", is_marked, claim, sentence)
        else:
            count("affirmed_unmarked", not is_marked, claim, sentence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gate", default="target/release/chartgate")
    parser.add_argument("--letters", type=Path, help="a folder of documents, each with NAME.claims.jsonl")
    parser.add_argument("--negex", type=Path, help="the NegEx kit's annotations")
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()

    def count(measure: str, is_right: bool, *case: object) -> None:
        right[measure] += is_right
        total[measure] += 1
        if args.misses and not is_right:
            print(measure, *case)

    if args.letters:
        letters(args.gate, args.letters, count)
    if args.negex:
        negex(args.gate, args.negex, count)
    for measure in total:
        print(f"{measure}: {right[measure]} of {total[measure]}")
    print(json.dumps({measure: right[measure] / total[measure] for measure in total}))


if __name__ == "__main__":
    main()
