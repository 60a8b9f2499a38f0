import json
import plistlib
import re
import shlex
import shutil
import time
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from world import BIN, GIT, write

ODD = 'my code\'s "100%" $HOME \\% \\\\ <&>'


@pytest.fixture
def crontab(world):
    """A stand-in for the program, so that no test touches the machine's own table."""
    table = world.root / "crontab"
    missing = "{ echo no crontab for you >&2; exit 1; }"
    world.script("crontab", f'if [ "$1" = -l ]; then cat {table} 2>/dev/null || {missing}; else cat >{table}; fi')
    world.script("systemctl", "exit 1")
    world.env["PATH"] = f"{world.root / 'bin'}:{world.env['PATH']}"
    return table


def test_cron_from_install_to_removal(world, crontab):
    repo = world.repo(f"{ODD}/api", remote=False)
    repo.merged("done")
    theirs = write(crontab, "MAILTO=me\n# a comment\n5 4 * * * backup\n").read_text()
    for at in ("01:00", "3:30"):
        told = world.coppice(
            "schedule", "install", repo.path.parent, "--at", at, "--squashed", "--protect", "x*"
        ).stdout
    assert "would delete" in told and "done" in repo.branches()
    ours = crontab.read_text().removeprefix(theirs)
    assert ours.startswith("30 3 * * * ") and ours.count("\n") == 1
    assert f"{BIN}/coppice --git {GIT} sweep --apply --fetch --squashed" in ours
    assert "not run yet" in world.coppice("schedule", "status").stdout

    assert not re.search(r"(?<!\\)%", ours)
    world.run("env", "-i", f"HOME={world.home}", "/bin/sh", "-c", ours.split(" ", 5)[5].replace("\\%", "%"))
    status = world.data("schedule", "status")
    assert (status["last_run"]["deleted"], status["overdue"], repo.branches()) == (1, False, {"main"})
    assert status["last_run"]["operation"] in world.run("cat", status["report"]).stdout
    world.coppice("undo")
    assert "done" in repo.branches()

    write(
        world.home / ".local/state/coppice/runs.jsonl",
        json.dumps(status["last_run"] | {"time": time.time() - 3 * 86400}),
    )
    assert world.coppice("schedule", "status").stdout.startswith("OVERDUE")
    world.coppice("schedule", "install", repo.path.parent)
    assert not world.data("schedule", "status")["overdue"], "a new job owes no run"
    write(crontab, theirs + "#" + ours)
    assert world.coppice("schedule", "status").stdout.startswith("DISABLED")
    world.coppice("schedule", "remove", "--print", code=2)
    for _ in range(2):
        world.coppice("schedule", "remove")
    assert crontab.read_text() == theirs
    assert world.data("schedule", "status")["installed"] is False


def test_print_and_bad_input_install_nothing(world, repo, crontab):
    assert f" {repo.path} " in repo.coppice("schedule", "install", "--print").stdout
    assert "still writes" in repo.coppice("schedule", "install", "--print", "--no-report").stderr
    repo.coppice("schedule", "install", "--at", "25:00", code=2)
    repo.coppice("schedule", "install", "nowhere", code=1)
    repo.coppice("schedule", "status", "--no-squashed", code=2)
    repo.coppice("schedule", "install", "--protect", "a\n* * * * * evil", code=2)
    assert not crontab.exists() and not (world.home / ".local").exists()


def test_a_crontab_that_cannot_be_read_is_not_replaced(world, repo, crontab):
    world.script("crontab", f'[ "$1" = -l ] && echo denied >&2 && exit 1; cat >{crontab}')
    assert "denied" in repo.error("schedule", "install")["message"]
    assert not crontab.exists()


def test_systemd_comes_first_and_its_units_verify(world, repo, crontab):
    repo.coppice("schedule", "install")
    world.script("systemctl", f'echo "$*" >>{world.root}/systemctl')
    (world.code / ODD).mkdir()
    units = world.data("schedule", "install", world.code / ODD)["files"]
    assert "enable --now coppice-sweep.timer" in (world.root / "systemctl").read_text()
    assert crontab.read_text() == "", "the job moved"
    assert r'''my code's \"100%%\" $$HOME \\%% \\\\ <&>"''' in "".join(units.values())
    if shutil.which("systemd-analyze"):
        assert world.run("systemd-analyze", "verify", *units).stderr == ""
    world.coppice("schedule", "remove")
    assert not list((world.home / ".config/systemd/user").iterdir())


def test_launchd_and_task_scheduler_definitions(world):
    (root := world.code / "a <&> b").mkdir()

    def generated(backend):
        (text,) = world.data("schedule", "install", root, "--print", "--backend", backend, "--at", "04:05")[
            "files"
        ].values()
        return text

    agent = plistlib.loads(generated("launchd").encode())
    assert (agent["ProgramArguments"][-1], agent["StartCalendarInterval"]) == (str(root), {"Hour": 4, "Minute": 5})
    assert ElementTree.fromstring(generated("schtasks")).find(".//{*}Arguments").text.endswith(f'"{root}"')


def test_the_task_starts_on_battery_with_an_environment_and_a_log(world, repo):
    repo.merged("done")
    (text,) = repo.data("schedule", "install", "--print", "--backend", "schtasks")["files"].values()
    task = {element.tag.partition("}")[2]: element.text for element in ElementTree.fromstring(text).iter()}
    assert (task["DisallowStartIfOnBatteries"], task["StopIfGoingOnBatteries"]) == ("false", "false")
    assert datetime.fromisoformat(task["StartBoundary"]).replace(tzinfo=UTC) > datetime.now(UTC)

    stray = write(world.root / "stray", "not a configuration [")
    words = [task["Command"], *shlex.split(task["Arguments"])]
    world.run("env", "-i", f"GIT_CONFIG_GLOBAL={stray}", *words)
    log = world.home / ".local/state/coppice/nightly.log"
    assert repo.branches() == {"main"} and "done" in log.read_text()
    world.run(*words[: words.index("--") + 1], "/gone/coppice", code=127)
    assert "could not be started" in log.read_text()


def test_a_disabled_task_is_noticed(world, monkeypatch):
    from git_coppice.nightly.schedulers import schtasks

    monkeypatch.setenv("PATH", f"{world.root / 'bin'}:{world.env['PATH']}")
    world.script("schtasks", f"cat {world.root}/task")
    for encoding in ("utf-8", "utf-16"):
        for enabled, obstacle in (("true", None), ("false", "its task is disabled")):
            write(world.root / "task", f"<Settings><Enabled>{enabled}</Enabled></Settings>".encode(encoding))
            assert schtasks.obstacle() == obstacle


def test_a_disabled_or_unloaded_agent_is_noticed_and_installed_again(world, repo, crontab):
    world.script(
        "launchctl",
        f"""cd {world.root}
        case $1 in
            bootstrap) [ ! -e disabled ] && [ ! -e loaded ] && touch loaded;;
            bootout) rm loaded;;
            enable) rm -f disabled;;
            print) [ -e loaded ];;
            print-disabled) [ ! -e disabled ] || echo '"local.coppice.sweep" => disabled';;
        esac""",
    )
    repo.coppice("schedule", "install", "--backend", "launchd")
    for spoil, told in (("touch disabled", "is disabled"), ("rm loaded", "not loaded"), ("rm -r home/Lib*", "longer")):
        world.run("sh", "-c", spoil)
        assert told in world.coppice("schedule", "status").stdout
        repo.coppice("schedule", "install", "--backend", "launchd")
        assert world.data("schedule", "status")["installed"]


def night(world, crontab, *stray):
    """Run the installed line as cron does."""
    command = crontab.read_text().split(" ", 5)[5].replace("\\%", "%")
    world.run("env", "-i", f"HOME={world.home}", *stray, "/bin/sh", "-c", command, cwd=world.home, code=None)


def program(path, body="exec cat"):
    write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return path.parent


def filtered_worktree(world, repo):
    """A finished worktree that git can call clean only by running `myfilter`."""
    write(repo.git_dir / "info/attributes", "README filter=mine\n")
    tree = repo.finished()
    repo.git("config", "filter.mine.clean", "myfilter")
    repo.git("config", "filter.mine.required", "true")
    world.run("touch", "-d", "1 hour ago", tree.path / "README")
    return tree


def install(repo, env=None, *options):
    return repo.data("schedule", "install", "--worktrees", "--no-min-idle", *options, env=env)


@pytest.mark.parametrize("others", [0, 60])
def test_the_job_finds_a_filter_through_a_version_manager_on_a_path_of_any_length(world, repo, crontab, others):
    tree = filtered_worktree(world, repo)
    program(world.home / "versions/2/myfilter")
    shims = program(world.home / ODD / "myfilter", 'exec "$ASDF_DATA_DIR/$ASDF_MINE_VERSION/myfilter"')
    folders = [program(world.home / f"tools/{number}/other") for number in range(others)]
    path = ":".join(map(str, [*folders, shims, world.env["PATH"]]))
    result = install(repo, {"PATH": path, "ASDF_DATA_DIR": str(world.home / "versions"), "ASDF_MINE_VERSION": "2"})
    assert result["preview"]["summary"]["eligible"] == 2
    assert len(crontab.read_bytes()) < 1000
    night(world, crontab)
    assert not tree.path.exists()
    shutil.rmtree(shims)
    assert f"{shims} is gone" in world.data("schedule", "status")["notes"][0]
    world.coppice("schedule", "remove")
    assert not (world.home / ".local/state/coppice/nightly.sh").exists()


@pytest.mark.parametrize(("entry", "found"), [("link", True), ("tmp", False), ("../../../tmp/bin", False), ("", False)])
def test_the_preview_has_only_the_path_that_the_job_will_have(world, repo, crontab, entry, found):
    tree = filtered_worktree(world, repo)
    link = world.root / "tmp/link"
    link.symlink_to(program(world.home / "tools/myfilter"))
    places = {"link": link, "tmp": program(world.root / "tmp/bin/myfilter")}
    result = install(repo, {"PATH": f"{places.get(entry, entry)}:{world.env['PATH']}"})
    assert any("left out" in note for note in result["notes"]) != found
    link.unlink()
    night(world, crontab)
    assert (result["preview"]["summary"]["eligible"] > 0) == found
    assert tree.path.exists() != found


def test_the_job_has_the_shells_settings_and_not_the_schedulers(world, repo, crontab):
    repo.merged("mine"), repo.merged("done")
    write(world.root / "config/coppice/config.toml", '[sweep]\nprotect = ["mine"]\n')
    install(repo, {"XDG_CONFIG_HOME": str(world.root / "config")})
    night(world, crontab, f"GIT_CONFIG_GLOBAL={write(world.root / 'stray', '[')}")
    assert repo.branches() == {"main", "mine"}


@pytest.mark.parametrize("way", ["file", "count", "option"])
def test_the_job_has_gits_settings_from_the_environment(world, repo, crontab, way):
    tree = filtered_worktree(world, repo)
    repo.git("config", "--unset", "filter.mine.clean")
    ways = {
        "file": {"GIT_CONFIG_GLOBAL": str(write(world.root / "gitconfig", '[filter "mine"]\nclean = cat\n'))},
        "count": {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "filter.mine.clean", "GIT_CONFIG_VALUE_0": "cat"},
        "option": {"GIT_CONFIG_PARAMETERS": "'filter.mine.clean'='cat -'"},
    }
    install(repo, ways[way])
    night(world, crontab)
    assert not tree.path.exists()


def test_no_secret_is_recorded_or_shown(world, repo, crontab):
    settings = {
        "http.extraHeader": "X-Key: hunter2",
        "url.https://hunter2@example.com/.insteadOf": "example:",
        "credential.helper": "!echo hunter2",
        "filter.x.clean": "tool --password hunter2",
    }
    env = {
        "GH_TOKEN": "hunter2",
        "MISE_GITHUB_TOKEN": "hunter2",
        "https_proxy": "http://me:hunter2@localhost",
        "GIT_SSH_COMMAND": "wrapper -p hunter2 ssh",
        "GIT_CONFIG_PARAMETERS": " ".join(f"'{key}'='{value}'" for key, value in settings.items()),
    }
    for backend in ("cron", "systemd", "launchd", "schtasks"):
        answer = json.dumps(install(repo, env, "--print", "--backend", backend))
        assert "hunter2" not in answer and "https_proxy" in answer


def test_the_preview_fetches_as_the_job_does(world, repo, crontab):
    repo.branch("landed")
    repo.git("push", "-q", "origin", "landed")
    repo.remote.git("update-ref", "refs/heads/main", "refs/heads/landed")
    assert install(repo, None, "--no-fetch")["preview"]["summary"]["eligible"] == 0
    assert install(repo)["preview"]["summary"]["eligible"] == 1


def test_roots_from_the_settings_hold_when_home_is_a_repository(world, repo, crontab):
    repo.merged("done")
    world.settings(f'[sweep]\nroots = ["{world.code}"]\n')
    assert str(world.code) not in install(world)["command"], "the job follows the settings"
    world.git("init", "-q", world.home)
    install(world)
    night(world, crontab)
    assert repo.branches() == {"main"}


def test_coppice_may_be_in_a_folder_with_an_equals_sign(world, repo, crontab):
    repo.merged("done")
    (folder := world.home / "a=b").mkdir()
    repo.run(shutil.copy(BIN / "coppice", folder), "schedule", "install")
    night(world, crontab)
    assert repo.branches() == {"main"}
