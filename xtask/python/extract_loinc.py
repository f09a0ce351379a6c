"""Writes crates/terms/data/loinc from the LOINC extracts: extract_loinc.py LOINC_DIR OUT_DIR"""

import collections
import csv
import gzip
import re
import sys
from pathlib import Path

Row = dict[str, str]

COLUMNS = ["LOINC_NUM", "COMPONENT", "PROPERTY", "TIME_ASPCT", "SYSTEM", "SCALE_TYP", "METHOD_TYP", "CLASS",
           "LONG_COMMON_NAME", "EXAMPLE_UCUM_UNITS", "rank_tier"]
# A display name, `ALT [Catalytic activity/Vol]`, and a short name, `ALT SerPl-cCnc`. Both begin with the component.
DISPLAY = re.compile(r"([ -~]+?) (?:\([a-z/ ]+\) )?\[(?:mass|moles|catalytic activity|#)/vol\]")
SHORT = re.compile(r"([ -~]+) (?:serpl|ser|plas|bld|ppp|ur|csf|fld)-(?:mcnc|scnc|ccnc|acnc)")
# Shorter names are too often another test's, or a laboratory's own code.
LETTERS_MIN = 5

csv.field_size_limit(1 << 24)


def rows(path: Path) -> list[Row]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def write(path: Path, lines: list[str]) -> None:
    path.write_bytes(gzip.compress("".join(line + "\n" for line in lines).encode(), mtime=0))


def number(code: str) -> int:
    return int(code.split("-")[0])


def words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", text.lower()))


def synonyms(terms: dict[str, Row], folder: Path) -> dict[str, list[str]]:
    """LOINC's own other names for a component, where no other component has them."""
    plain = {code: term for code, term in terms.items()
             if term["COMPONENT"] and "^" not in term["COMPONENT"] and term["SCALE_TYP"] == "Qn"
             and term["PROPERTY"] in ("MCnc", "SCnc", "CCnc", "ACnc", "NCnc") and not term["METHOD_TYP"]}
    named: dict[str, set[str]] = collections.defaultdict(set)
    for row in rows(folder / "loinc-aliases-folded.tsv.gz"):
        for alias in row["aliases"].split("|") if row["LOINC_NUM"] in plain else []:
            if found := DISPLAY.fullmatch(alias) or SHORT.fullmatch(alias):
                named[found[1]].add(row["LOINC_NUM"])
    for row in rows(folder / "loinc-de-DE.tsv.gz"):
        if row["LOINC_NUM"] in plain:
            named[row["COMPONENT"].lower()].add(row["LOINC_NUM"])
    kept: dict[str, list[str]] = collections.defaultdict(list)
    for name, codes in sorted(named.items()):
        components = {plain[code]["COMPONENT"] for code in codes}
        # A name that only leaves words out is broader than its component.
        if len(components) == 1 and not words(name) <= words(components.pop()) and len(name) >= LETTERS_MIN:
            kept[min(codes, key=number)].append(name)
    return kept


def main(folder: Path, out: Path) -> None:
    listed = rows(folder / "loinc-cellmark-spec.tsv.gz") + rows(folder / "loinc.tsv.gz")
    terms = {term["LOINC_NUM"]: term for term in listed}
    lines = ("\t".join(terms[code].get(column) or "" for column in COLUMNS) for code in sorted(terms, key=number))
    write(out / "terms.tsv.gz", ["\t".join(COLUMNS), *lines])
    kept = synonyms(terms, folder)
    lines = (f"{code}\t{terms[code]['LONG_COMMON_NAME']}\t{'|'.join(kept[code])}" for code in sorted(kept, key=number))
    write(out / "synonyms.tsv.gz", ["LOINC_NUM\tLONG_COMMON_NAME\tsynonyms", *lines])
    print(f"{len(terms)} terms, {sum(map(len, kept.values()))} synonyms")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
