from typing import Annotated

from typer import Argument, Option

from .options import Bundle, Changes, Minutes, Out, parse_changes


def command(
    bundle: Bundle,
    datalist: Annotated[str, Argument(metavar="DATALIST", help="With labelled training and test sections.")],
    out: Out,
    minutes: Minutes = None,
    seeds: Annotated[int, Option(min=1, help="How many times each arm is trained.")] = 3,
    steps: Annotated[int | None, Option(help="Instead of --minutes: SYNTH's steps; other arms get twice that.")] = None,
    also_test: Annotated[list[str] | None, Option(help="Another datalist whose test section to report.")] = None,
    arms: Annotated[str, Option(help="Which to train.")] = "real,classic,synth,synth_real",
    changes: Changes = None,
) -> None:
    """Measure whether synthetic pretraining helps a segmenter."""
    from ..jobs.evaluating import evaluate

    chosen = arms.replace(",", " ").split()
    results = evaluate(bundle, datalist, out, minutes, seeds, steps, also_test or (), chosen, parse_changes(changes))
    for test in results["tests"]:
        print(f"{test['name']}: {test['sentence']}")
    print(f"Wrote {out / 'report.html'}")
