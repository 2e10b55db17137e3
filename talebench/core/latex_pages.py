"""Splits a long table into several LaTeX floats, since a float cannot break across pages."""

from collections.abc import Sequence
from dataclasses import replace

from talebench.core.markup import Table, latex_table

# Even, so that a value stays with the interval under it.
_ROWS_A_FLOAT = 36
_MOST_WAITING_FLOATS = 12


def paged_latex(table: Table) -> str:
    return joined_floats([latex_table(page) for page in pages(table)])


def joined_floats(floats: Sequence[str]) -> str:
    """LaTeX holds only so many floats at once, and \\clearpage makes it set them."""
    return ("\\clearpage\n" if len(floats) > _MOST_WAITING_FLOATS else "\n").join(floats)


def pages(table: Table) -> list[Table]:
    return [
        replace(
            table,
            rows=[_labelled(table, start), *table.rows[start + 1 : start + _ROWS_A_FLOAT]],
            breaks=[index - start for index in table.breaks],
        )
        for start in range(0, len(table.rows), _ROWS_A_FLOAT)
    ]


def _labelled(table: Table, index: int) -> list[str]:
    """A row, with the labels that it leaves to the rows above it in its block."""
    first = max((start for start in table.breaks if start <= index), default=0)
    columns = list(zip(*table.rows[first : index + 1], strict=True))[: table.labels]
    labels = [next(filter(None, reversed(column)), "") for column in columns]
    return [*labels, *table.rows[index][table.labels :]]
