"""`discover`, which gathers the commands of the discovery methods."""

import typer

from causalmeta.cli import discover_graph, discover_pair

methods = typer.Typer(help="Find causal structure in a table.", no_args_is_help=True)
methods.add_typer(discover_pair.app)
methods.add_typer(discover_graph.app)

app = typer.Typer()
app.add_typer(methods, name="discover")
