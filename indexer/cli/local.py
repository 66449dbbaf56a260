"""`indexer local` and `indexer demo`."""

import sys

import typer

app = typer.Typer()
local = typer.Typer(help="A private OpenSearch and Redis on this machine.", no_args_is_help=True)
app.add_typer(local, name="local")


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
    from indexer.local import Engine

    servers = Engine().servers
    processes = [server.process() for server in servers]
    for server, process in zip(servers, processes, strict=True):
        state = f"running at {server.url}, process {process.pid}" if process else "stopped"
        data = f", data in {server.folder.resolve()}" if server.folder.exists() else ""
        print(f"{server.name}: {state}{data}")
    if not all(processes):
        raise typer.Exit(1)
