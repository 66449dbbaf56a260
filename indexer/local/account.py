"""The account that the servers run under. OpenSearch refuses root, so root uses `nobody`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SYSTEM_FOLDER = Path("/var/lib/keyphrase-indexer")
"""Where root keeps the servers' files if `nobody` may not enter root's own folder."""


def credentials() -> dict[str, Any]:
    """The arguments that make `subprocess` start a program under the servers' account."""
    if os.geteuid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def can_enter(folder: Path) -> bool:
    """Whether the servers' account could reach `folder`, once we have made what is missing."""
    existing = next(path for path in (folder, *folder.parents) if path.exists()).resolve()
    return subprocess.run(["test", "-x", existing], cwd="/", **credentials()).returncode == 0


def make_passable(folder: Path) -> None:
    """Create `folder` and its missing parents. Folders that exist keep their permissions."""
    for path in reversed((folder, *folder.parents)):
        if not path.exists():
            path.mkdir(exist_ok=True)
            path.chmod(0o755)


def make_reachable(folder: Path) -> None:
    """Create `folder` for the servers: in place if they can get there, and otherwise as a link."""
    if folder.exists():
        return
    make_passable(folder.parent)
    if can_enter(folder.parent):
        make_passable(folder)
        return
    make_passable(SYSTEM_FOLDER)
    target = Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=SYSTEM_FOLDER))
    target.chmod(0o755)
    folder.unlink(missing_ok=True)
    folder.symlink_to(target)
    print(
        f"The servers run as nobody, who may not enter {folder.parent}, "
        f"so {folder.name} there is a link to {target}",
        file=sys.stderr,
    )


def hand_over(folder: Path) -> None:
    """Make a newly built `folder` private to the servers' account."""
    folder.chmod(0o700)
    if account := credentials():
        for path in (*folder.rglob("*"), folder):
            os.lchown(path, account["user"], account["group"])
