"""Flags that several commands share."""

from __future__ import annotations

import click

price_flag = click.option(
    "--price",
    "prices",
    multiple=True,
    metavar="[SYSTEM=]IN,OUT",
    help="The prices of a million input and output tokens, such as gpt-4o=2.50,10. Repeat it for more systems.",
)
