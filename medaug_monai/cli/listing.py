import json
import sys
from typing import Annotated

from typer import Option


def command(as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False) -> None:
    """Show the installed transforms, generator families and presets."""
    from ..jobs.listing import list_installed

    listing = list_installed()
    if as_json:
        print(json.dumps(listing, indent=1))
    else:
        _print_table("Transforms", listing["transforms"], ["name", "class", "distribution", "summary"])
        _print_table("\nGenerator families", listing["families"], ["name", "distribution", "summary"])
        _print_table("\nPresets", listing["presets"], ["name", "distribution", "summary"])
    for problem in listing["problems"]:
        print(f"Warning: {problem}", file=sys.stderr)


def _print_table(title: str, rows: list[dict[str, str]], columns: list[str]) -> None:
    print(title)
    widths = {column: max((len(row[column]) for row in rows), default=0) for column in columns}
    for row in rows:
        print(" ", "  ".join(row[column].ljust(widths[column]) for column in columns).rstrip())
