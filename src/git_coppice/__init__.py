"""Clean up git worktrees and branches: only what is provably redundant, and always undoably.

The names below are loaded on first use, so that the command does not pay for them.
"""

from git_coppice.model.release import VERSION
from git_coppice.system.shell import adopt_quoting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from git_coppice.frontends.api import (
        CancelToken,
        CoppiceError,
        cleanup,
        create,
        each,
        keep,
        list_worktrees,
        merge,
        reclaim,
        status,
        sweep,
        sync,
        undo,
    )

__version__ = VERSION
__all__ = [
    "CancelToken",
    "CoppiceError",
    "cleanup",
    "create",
    "each",
    "keep",
    "list_worktrees",
    "merge",
    "reclaim",
    "status",
    "sweep",
    "sync",
    "undo",
]

adopt_quoting()  # here, so that it holds for every front end

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'git_coppice' has no attribute '{name}'")
        from git_coppice.frontends import api

        return getattr(api, name)
