"""Dropping some of what the trash saved, without ending undo."""

import os
import shutil

import pytest
from world import files, used_space, write

BIG = 2_000_000


@pytest.fixture
def tree(repo):
    tree = repo.finished()
    write(tree.path / "build/out/big.bin", os.urandom(BIG))
    write(tree.path / ".env", "SECRET\n")
    return tree


def test_the_log_names_the_largest_and_its_command_drops_it(repo, tree):
    repo.coppice("cleanup", "done")
    (largest,) = repo.data("log")["operations"][0]["largest"]
    assert largest["path"] == str(tree.path / "build/out") and largest["next"] in repo.coppice("log").stdout
    assert [row["next"] for row in repo.data("reclaim")["items"]] == [largest["next"]]
    before = files(repo.trash())
    assert "big.bin" in repo.run("sh", "-c", largest["next"]).stdout
    assert files(repo.trash()) == before
    repo.run("sh", "-c", f"{largest['next']} --apply")
    assert used_space(repo.trash()) < BIG / 10
    assert "without build/out" in repo.coppice("undo").stdout
    assert (tree.path / ".env").exists() and not tree.git("status", "--porcelain")


@pytest.mark.parametrize("glob", ["build", "*.bin", "build/out/*", "*"])
def test_a_glob_never_takes_what_undo_needs(repo, tree, glob):
    (tree.path / "link").symlink_to("README")
    tree.commit({".gitattributes": "*.txt eol=crlf\n", "dos.txt": "a\r\n"})
    repo.coppice("remove", "done")
    assert repo.data("purge", "--path", glob, "--apply")["bytes"] >= BIG
    repo.coppice("undo")
    assert not tree.git("status", "--porcelain") and not (tree.path / "build/out/big.bin").exists()


def test_a_later_disposable_thins_only_what_was_ignored(world, repo, tree):
    write(tree.path / "src/out/draft", "uncommitted\n")
    repo.coppice("cleanup", "done", "--force")
    world.settings('disposable = ["out"]')
    preview = repo.data("reclaim")
    assert [(row["kind"], row["reason"]) for row in preview["items"]] == [("trash", "disposable")]
    result = repo.data("reclaim", "--apply")["summary"]
    assert result["freed_bytes"] == preview["summary"]["reclaimable_bytes"] > BIG > 10 * result["trash_bytes"]
    repo.coppice("undo")
    assert (tree.path / ".env").exists() and (tree.path / "src/out/draft").exists()


def only_copies(repo):
    return [os.path.basename(path) for path in repo.data("purge", "--all")["operations"][0]["only_copy"]]


def test_a_file_that_the_main_checkout_or_the_history_has_is_no_only_copy(repo, tree):
    os.link(tree.path / "README", repo.world.home / "linked")
    repo.coppice("cleanup", "done")
    repo.commit({"README": "newer\n"})
    write(repo.path / ".env", "OTHER!\n")
    assert only_copies(repo) == [".env", "big.bin"]
    write(repo.path / ".env", "SECRET\n")
    assert only_copies(repo) == ["big.bin"]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_content_that_lfs_holds_is_no_only_copy(world):
    repo = world.repo(remote=False)
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n", "model.bin": os.urandom(5000)})
    repo.finished()
    repo.commit({"model.bin": None})
    assert repo.data("cleanup", "done")["saved"] == ["model.bin"]
    assert only_copies(repo) == []
    shutil.rmtree(repo.git_dir / "lfs/objects")
    assert only_copies(repo) == ["model.bin"]


def test_a_purge_warns_of_staged_work_beside_unmerged_commits(repo):
    tree = repo.topic("topic")
    write(tree.path / "README", "staged\n"), tree.git("add", "README")
    repo.coppice("cleanup", "topic", "--force", "--delete-unmerged")
    assert "staged files" in repo.coppice("purge", "--all").stdout
