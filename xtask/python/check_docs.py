"""Check the manual's examples against PROGRAM, and the links of every Markdown file.

Each page's `sh` and `console` blocks run in order, on a new store. In a `console` block, commands start with `$ `, and
each other line but `...` must be printed by the command above it. `bash` blocks are not run.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

# Links to the top-level notice, and reports that test the reader.
NOT_PROSE = (":!crates/*/NOTICE.md", ":!xtask/layouts")
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def examples(text: str) -> list[tuple[str, list[str]]]:
    """Each command, with the lines that it must print."""
    found: list[tuple[str, list[str]]] = []
    for language, block in BLOCK.findall(text):
        for line in block.splitlines() if language in ("sh", "console") else []:
            if language == "sh" or line.startswith("$ "):
                found.append((re.sub(r"^cargo run .*?-- ", "chartgate ", line.removeprefix("$ ")), []))
            elif line not in ("", "..."):
                found[-1][1].append(line)
    # The build and the tests have run already, and `demo` serves until it is stopped.
    return [example for example in found if not example[0].startswith(("cargo ", "chartgate demo"))]


def failed_examples(page: Path, program: Path) -> Iterator[str]:
    commands = examples(page.read_text("utf-8"))
    # One shell runs them all, so that variables last. A NUL ends each command's output, and another its status.
    script = "".join(f"{command}\nprintf '\\0%d\\0' $?\n" for command, _ in commands)
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree("examples", Path(home, "examples"))
        environment = {"HOME": home, "PATH": f"{program.parent}:{os.environ['PATH']}"}
        printed = subprocess.run(
            ["bash", "-c", f"exec 2>&1\n{script}"],
            cwd=home,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            check=True,
        ).stdout.split("\0")
    for (command, shown), output, status in zip(commands, printed[:-1:2], printed[1::2], strict=True):
        lines = [line.rstrip() for line in output.splitlines()]
        missing = [line for line in shown if line not in lines]
        # Status 1 means that something was held, which many examples show.
        if int(status) > 1 or missing:
            yield f"`{command}` exited with {status}, and did not print {missing}:\n{output}"


def prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"the link to {path}#{anchor} leads nowhere"


def main(program: Path) -> int:
    manual = [Path("README.md"), *sorted(Path("docs").rglob("*.md"))]
    listed = subprocess.check_output(["git", "ls-files", "*.md", *NOT_PROSE], encoding="utf-8")
    faults = [f"{page}: {fault}" for page in manual for fault in failed_examples(page, program)]
    faults += [f"{page}: {fault}" for page in listed.splitlines() for fault in broken_links(Path(page))]
    print("\n".join(faults) or f"the examples and links of {len(manual)} pages pass")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
