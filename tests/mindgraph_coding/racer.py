"""One agent of the race. It prints each write that was accepted, and may stop itself past its lease."""

import json
import random
import sys
import time

import django

django.setup()

from knowledge.actor import Actor, ActorKind  # noqa: E402
from knowledge.models import Entity, Vault  # noqa: E402
from mcpbridge.dispatch import dispatch  # noqa: E402
from mcpbridge.registry import choose_tools  # noqa: E402

name, manner = sys.argv[1:]
rng, tools = random.Random(name), choose_tools(["mindgraph"])
actor = Actor(kind=ActorKind.ASSISTANT, vault_id=Vault.objects.get(slug="default").id, user="owner", session=name)


def call(action, task, held, **more):
    fence = {"lease_epoch": held["lease_epoch"], "expected_version": held["version"]} if held else {}
    given = {"action": action, "agent_id": name, "task_uid": task, "lease_ttl_secs": 2, **fence, **more}
    reply = json.loads(dispatch(tools, actor, "mindgraph_plan", given).text)
    print(json.dumps({"agent": name, "action": action, "task": task, **reply}), flush=True)
    return "error" not in reply and reply


while tasks := list(Entity.objects.filter(type="Task").exclude(status="completed").values_list("id", flat=True)[:12]):
    task = str(rng.choice(tasks))
    if not (held := call("claim_task", task, None, allow_takeover=True)):
        time.sleep(0.1)
        continue
    if manner != "steady":
        # The test kills or pauses it here, and then closes its input.
        sys.stdin.read()
        manner = "steady"
    if held := call("checkpoint_iteration", task, held, checkpoint_summary=f"{name} was here"):
        call("complete_task", task, held, override_reason="Done.")
