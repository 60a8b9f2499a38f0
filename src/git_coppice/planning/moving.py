"""What `sync` and `merge` must know before they move a branch with its files."""

from git_coppice.git import sandbox
from git_coppice.git.refs import HEADS
from git_coppice.git.repo import Repo
from git_coppice.git.switching import in_the_way
from git_coppice.model.findings import Finding
from git_coppice.oplog.anchors import Footing
from git_coppice.planning.lineage import Lineage
from git_coppice.rules.moves import overwriting_obstacle


def overwriting_obstacles(lineage: Lineage, scratch: Repo, moves: dict[str, tuple[str, str]]) -> dict[str, Finding]:
    """`moves` are the old and the new tip, by branch."""
    found = {}
    pairs = {name: (new, old) for name, (old, new) in moves.items() if lineage.checkouts(name)}
    for name, diff in zip(pairs, sandbox.diffs(scratch.git, list(pairs.values())), strict=True):
        # A submodule's own checkout is never written, so its state is no obstacle.
        files = {path for path, edit in diff.items() if not all(map(sandbox.is_submodule, edit))}
        for checkout in lineage.checkouts(name):
            if obstacle := overwriting_obstacle(files, checkout.changed, in_the_way(checkout.path, diff)):
                found[name] = obstacle
    return found


def footing_of(lineage: Lineage) -> Footing:
    local = [base.tip for base in lineage.bases.lasting if base.ref.startswith(HEADS)]
    published = [base.tip for base in lineage.bases.lasting if not base.ref.startswith(HEADS)]
    return Footing(published or local[:1], local)
