import asyncio
import json
import sys

import pytest
from mcp import Client, StdioServerParameters
from world import BIN, IMPORT_RUN, write

from git_coppice.system.lock import locked


def session(repo, conversation):
    async def talk():
        server = StdioServerParameters(command=str(BIN / "coppice"), args=["mcp"], env=repo.world.env, cwd=repo.path)
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                answer = result.structured_content
                assert json.loads(result.content[0].text) == answer and result.is_error != answer["success"]
                assert len(result.content[0].text) < 20_000
                return answer["data"] or answer["error"]

            await conversation(client, call)

    asyncio.run(talk())


def test_the_tools_and_their_refusals(repo):
    repo.worktree("wip").commit()

    async def conversation(client, call):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["apply_plan"]
        assert {tool.name for tool in tools if not tool.annotations.read_only_hint} == {
            "apply_plan",
            "create_worktree",
            "undo",
        }
        assert all(tool.output_schema and tool.input_schema["additionalProperties"] is False for tool in tools)
        assert (await call("plan_cleanup", name="wip"))["code"] == "worktree.unmerged"
        assert (await call("plan_cleanup", name="wip", force=True))["code"] == "input.invalid"
        assert (await call("apply_plan", plan_id="guess"))["code"] == "input.invalid"
        assert (await call("why", name="wip"))["reason"] == "unmerged"
        made = await asyncio.gather(*(call("create_worktree", name=f"w{number}") for number in range(12)))
        assert [one.get("code") for one in made].count("worktree.limit") == 3
        assert (await call("list_worktrees", long=True))["total"] == 10

    session(repo, conversation)


def test_a_plan_applies_once_and_refuses_what_changed(repo):
    tree = repo.finished()
    before = repo.state()

    async def conversation(client, call):
        stale = await call("plan_cleanup", name="done")
        late = write(tree.path / "late")
        assert (await call("apply_plan", plan_id=stale["plan_id"]))["code"] == "worktree.dirty"
        late.unlink()
        plan = await call("plan_cleanup", name="done")
        assert repo.state() == before
        both = await asyncio.gather(*(call("apply_plan", plan_id=plan["plan_id"]) for _ in range(2)))
        assert sorted(one.get("branch_deleted_remote", False) for one in both) == [False, True]
        assert len((await call("log"))["operations"]) == 1
        await call("undo")
        assert repo.state() == before
        moved = await call("plan_cleanup", name="done")
        tree.commit(), repo.merge("done")
        assert "changed since the plan" in (await call("apply_plan", plan_id=moved["plan_id"]))["message"]

    session(repo, conversation)


def test_a_sweep_of_thousands_stays_small_and_adds_nothing(repo):
    names = [f"b{number}" for number in range(3000)] + ["a\udcff"]
    repo.git("update-ref", "--stdin", stdin="".join(f"create refs/heads/{name} HEAD\n" for name in names))

    async def conversation(client, call):
        plan = await call("plan_sweep")
        assert (plan["summary"]["eligible"], plan["rows_left_out"]) == (3001, 2961)
        repo.git("branch", "-f", "b7", repo.commit())
        repo.git("branch", "newcomer")
        result = await call("apply_plan", plan_id=plan["plan_id"])
        assert (result["rows"][0]["name"], result["rows"][0]["outcome"]) == ("b7", "refused")
        assert repo.branches() == {"main", "b7", "newcomer"}
        await call("undo")
        assert len(repo.branches()) == 3003

    session(repo, conversation)


@pytest.mark.parametrize("tool", ["plan_sweep", "plan_reclaim"])
def test_a_plan_spares_what_the_users_min_idle_spares(world, repo, tool):
    tree = repo.finished(days=3)
    world.settings('[sweep]\nmin_idle = "30d"')

    async def conversation(client, call):
        plan = await call(tool, **({"worktrees": True} if tool == "plan_sweep" else {}))
        await call("apply_plan", plan_id=plan["plan_id"])

    session(repo, conversation)
    assert tree.path.exists()


def test_without_the_extra_there_is_a_clear_message(repo):
    program = f"import sys; sys.modules['mcp'] = None; {IMPORT_RUN}; sys.exit(run(['mcp']))"
    assert "optional extra" in repo.run(sys.executable, "-c", program, code=1).stderr


def test_a_cancelled_apply_that_has_not_begun_deletes_nothing(repo):
    tree = repo.finished()

    async def conversation(client, call):
        plan = await call("plan_cleanup", name="done")
        with locked(str(repo.git_dir / "coppice-turn")):
            applying = asyncio.ensure_future(call("apply_plan", plan_id=plan["plan_id"]))
            await call("log")
            applying.cancel()
            await call("log"), await call("list_worktrees")
        await call("create_worktree", name="later")  # which takes the lock, as the cancelled call would have
        await call("list_worktrees", long=True)
        assert tree.path.exists() and (await call("log"))["operations"] == []

    session(repo, conversation)


def test_sync_merge_and_reclaim_are_plans(repo):
    tree, late = repo.topic("topic"), repo.topic("late")
    repo.commit()
    orphan = repo.orphan()

    async def conversation(client, call):
        async def apply(plan):
            return await call("apply_plan", plan_id=plan["plan_id"])

        assert (await call("status"))["repositories"][0]["worktrees"][0]["state"] == "ready"
        plan = await call("plan_sync", all=True)
        tip = late.commit()
        await apply(plan)
        assert (tree.tip("HEAD~"), late.tip()) == (repo.tip(), tip)
        assert (await call("plan_merge", name="topic", push=True))["code"] == "input.invalid"
        stale, plan = [await call("plan_merge", name=name, squash=True) for name in ("late", "topic")]
        assert (await apply(plan))["worktree_removed"]
        assert "changed since the plan" in (await apply(stale))["message"]
        assert (await apply(await call("plan_reclaim")))["items"][0]["outcome"] == "removed"
        assert not orphan.path.exists()

    session(repo, conversation)
