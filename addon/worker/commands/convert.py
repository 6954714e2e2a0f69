"""`splatsmith convert`."""

from argparse import Namespace

from ...errors import InputError
from ...formats.ply import write_ply
from ...formats.table import read_splats
from .options import Parser, path
from .printing import note


def declare(parser: Parser) -> None:
    parser.add_argument("source", type=path, metavar="IN")
    parser.add_argument("output", type=path, metavar="OUT")


def perform(arguments: Namespace) -> int:
    source, output = arguments.source, arguments.output
    if output.suffix.lower() != ".ply":
        raise InputError(f"{output}: the output's name must end in .ply")
    splats = read_splats(source, note)
    if output.exists() and output.samefile(source):
        raise InputError(f"{output}: is the input; converting keeps only the splat properties, so name another file")
    write_ply(output, splats)
    print(f"Wrote {len(splats):,} splats to {output}")
    return 0
