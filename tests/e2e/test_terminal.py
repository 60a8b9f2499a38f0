"""Through a real terminal: the shells, the progress bar and the dashboard."""

import shutil
import signal

import pexpect
import pytest
from world import wait_until, write

SHELLS = {
    "bash": (["--norc"], 'eval "$(coppice shell-init bash)"'),
    "zsh": (["-f"], 'autoload -Uz compinit; compinit -u -D; eval "$(coppice shell-init zsh)"'),
    "fish": (["--no-config"], "coppice shell-init fish | source"),
}


def terminal(repo, program, *args, **env):
    env = repo.world.env | {"TERM": "xterm"} | env
    return pexpect.spawn(
        program, list(args), cwd=repo.path, env=env, encoding="utf-8", timeout=60, dimensions=(40, 200)
    )


@pytest.fixture(params=SHELLS)
def shell(request):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    return request.param, *SHELLS[request.param]


def test_switch_and_the_move_after_cleanup(world, repo, shell):
    name, options, init = shell
    tree = repo.worktree("done", path=world.root / "a 'b' $c")
    script = f"{init}; coppice switch nope || echo failed; coppice switch done; pwd; "
    script += "cd src; coppice cleanup done >/dev/null; pwd"
    assert repo.run(name, *options, "-c", script).stdout.splitlines() == ["failed", str(tree.path), str(repo.path)]
    repo.coppice("undo")
    assert tree.path.exists()


def test_switch_creates_runs_goes_back_and_works_after_dash_c(world, repo, shell):
    name, options, init = shell
    other = world.repo("web").worktree("dark-mode")
    world.settings(f'[sweep]\nroots = ["{world.code}"]')
    script = f"{init}; coppice switch -c task --run 'git branch --show-current'; pwd; coppice switch -; pwd; "
    script += f"coppice switch dark; pwd; coppice -C {repo.path} switch task; git commit -qm work --allow-empty; "
    script += "coppice merge >/dev/null; pwd"
    task, main = str(world.code / "api-worktrees/task"), str(repo.path)
    assert repo.run(name, *options, "-c", script).stdout.splitlines() == ["task", task, main, str(other.path), main]
    assert not list((world.root / "tmp").iterdir())


def test_completion_of_commands_options_and_names(repo, shell):
    name, options, init = shell
    tree = repo.worktree("feature/unique")
    child = terminal(repo, name, *options, "-i")
    child.sendline(init)
    child.sendline("coppice clea\t--dry-\tfeat\t")
    child.expect_exact(f"Would remove the worktree {tree.path}")
    child.close(force=True)


@pytest.mark.parametrize("typed", ["web:", "web:da"])
def test_completion_of_a_name_in_another_repository(world, repo, shell, typed):
    name, options, init = shell
    tree = world.repo("web").worktree("dark-mode")
    repo.worktree("darker")
    world.settings(f'[sweep]\nroots = ["{world.code}"]')
    child = terminal(repo, name, *options, "-i")
    child.sendline(init)
    child.sendline(f"coppice path {typed}\t")
    child.expect_exact(str(tree.path))
    child.close(force=True)


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_the_progress_bar_and_colour(repo, env, coloured):
    repo.merged("done")
    shown = terminal(repo, "coppice", "sweep", **env).read()
    assert "Sweeping" in shown
    assert ("\x1b[32m" in shown) == coloured


def test_review_removes_what_is_ticked(repo):
    tree = repo.topic("qqq")
    write(tree.path / "drafts/plan.md")
    before = repo.state()
    child = terminal(repo, "coppice", "review")
    for awaited, key in (("qqq", " "), ("1 ticked", "c"), ("do it", "y"), ("Undo with", "q")):
        child.expect_exact(awaited)
        child.send(key)
    child.read()
    assert (child.wait(), tree.path.exists()) == (0, False)
    repo.forget()
    repo.coppice("undo")
    assert repo.state() == before


@pytest.mark.parametrize("command", ["ui", "review"])
def test_the_dashboard_needs_a_terminal(repo, command):
    assert f"{command} needs a terminal" in repo.coppice(command, code=2).stderr


@pytest.mark.parametrize("script", ['eval "$(coppice shell-init bash)"; coppice ui', 'cd "$(coppice ui)"'])
def test_the_dashboard_enters_a_worktree(repo, script):
    tree = repo.topic("my/task")
    repo.topic("other")
    child = terminal(repo, "bash", "--norc", "-c", f'{script}; echo "now in $PWD"')
    child.expect_exact("ready")
    child.send("/my/task")  # in one burst
    child.expect_exact("1 of 3")
    child.send("\r")
    child.expect_exact("clean up")
    child.send("\r")
    child.expect_exact(f"now in {tree.path}")


def merging_with_a_hook(repo, body):
    """The dashboard, once the hook runs."""
    started = repo.world.root / "started"
    hook = repo.world.script("check", f"printf 'loud\\033]0;title\\007\\n'; touch {started}; {body}")
    repo.world.settings(f'[hooks]\npre_merge = ["{hook}"]')
    child = terminal(repo, "coppice", "ui")
    for awaited, key in (("ready", "m"), ("do it", "y")):
        child.expect_exact(awaited)
        child.send(key)
    child.expect_exact("Working")
    wait_until(started.exists)
    child.send("q")
    child.expect_exact("Quitting when it is done")
    assert "loud" not in child.before
    return child


def test_quitting_lets_an_action_end_and_tells_what_its_hook_printed(world, repo):
    tree = repo.topic("task")
    before = repo.state()
    child = merging_with_a_hook(repo, f"until [ -e {world.root}/go ]; do sleep 0.05; done")
    write(world.root / "go")
    shown = child.read()
    assert "Undo with" in shown and "loud\\x1b]0;title" in shown and "\x1b]0;title" not in shown
    assert (child.wait(), tree.path.exists()) == (0, False)
    repo.coppice("undo")
    assert repo.state() == before


@pytest.mark.parametrize("stop", [lambda child: child.send("q"), lambda child: child.kill(signal.SIGTERM)])
def test_an_action_that_hangs_can_be_stopped(world, repo, stop):
    repo.topic("task")
    before = repo.state()
    child = merging_with_a_hook(repo, "sleep 600")
    stop(child)
    assert "\x1b[?1049l" in child.read()  # the terminal is given back
    assert repo.state() == before
    assert not list((world.root / "tmp").iterdir())
