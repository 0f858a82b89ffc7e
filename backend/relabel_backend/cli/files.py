"""Commands that work on a file, with no server."""

from pathlib import Path

import click

from relabel.errors import RelabelError
from relabel_backend.cli.common import label_writer, method_option, note, output_option, progress


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@output_option
@click.option("--question", metavar="NAME", help="The column that holds the answers, if it isn't called label.")
@click.option("--features", metavar="COLUMNS", default="", help="Columns that annotators saw, separated by commas.")
@method_option
def aggregate(file: Path, output: Path | None, question: str | None, features: str, method: str) -> None:
    """One label per task from a table of votes.

    FILE has one row per vote, and the columns task, worker and label.
    """
    import relabel
    from relabel.formats.labels import label_table
    from relabel.formats.vote_table import read_votes

    if output and output.resolve() == file.resolve():
        raise RelabelError(f"The labels would replace the votes in {file}. Give -o another name.")
    write = label_writer(output)
    with progress("Reading the votes") as say:
        table = read_votes(file, question, [name.strip() for name in features.split(",") if name.strip()])
        say("Weighing them")
        result = relabel.aggregate(table.votes, table.features, method=method)
    write(label_table(result))
    for notice in table.notices + result.notices:
        note(notice)
    if output:
        note(f"Wrote {len(result.labels):,} tasks to {output}. Estimated accuracy: {result.estimated_accuracy:.1%}.")
