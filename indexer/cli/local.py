"""`indexer local` and `indexer demo`."""

import sys
import time
from contextlib import suppress
from typing import Annotated

import typer

app = typer.Typer()
local = typer.Typer(help="A private OpenSearch and Redis on this machine.", no_args_is_help=True)
app.add_typer(local, name="local")


@app.command()
def demo(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Your documents.  [default: sample articles]"),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The page's port, if free.")] = 8000,
) -> None:
    """See it all work: local servers, a watcher, a worker, a faceted search and the search page."""
    from indexer.cli import reports
    from indexer.local.demo import ARTICLES, index_for, running_demo
    from indexer.reading import Problems, read

    problems = Problems()
    records = read(files or [ARTICLES], on_error=problems)
    with running_demo(index_for(files or [])) as demo:
        with reports.progress("Extracting keyphrases") as report:
            demo.enrich(records, problems, report)
        demo.show_search()
        if sys.stdout.isatty():
            print(f"\nThe search page is at {demo.serve(port)}")
            print(f"What you add with `indexer ingest {demo.index} FILE` appears there too.")
            print("Ctrl-C stops everything.")
            with suppress(KeyboardInterrupt):
                while True:
                    demo.check()
                    time.sleep(1)
    problems.raise_if_any()


@local.command()
def start() -> None:
    """Start both servers, installing them on first use, and print their addresses."""
    from indexer.local import Engine

    print("Starting OpenSearch and Redis", file=sys.stderr)
    engine = Engine().start()
    print(f"INDEXER_URL={engine.url}")
    print(f"INDEXER_BROKER_URL={engine.broker_url}")


@local.command()
def stop() -> None:
    """Stop both servers. Their data is kept."""
    from indexer.local import Engine

    Engine().stop()
    print("Stopped. The data is kept for the next start.", file=sys.stderr)


@local.command()
def status() -> None:
    """Show whether the servers run. The exit code is 0 only if both do."""
    from indexer.core.config import without_credentials
    from indexer.local import Engine

    servers = Engine().servers
    processes = [server.process() for server in servers]
    for server, process in zip(servers, processes, strict=True):
        address = without_credentials(server.url)
        state = f"running at {address}, process {process.pid}" if process else "stopped"
        data = f", data in {server.folder.resolve()}" if server.folder.exists() else ""
        print(f"{server.name}: {state}{data}")
    if not all(processes):
        raise typer.Exit(1)
