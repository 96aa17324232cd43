"""The arguments of mindgraph_plan."""

from typing import Any, Literal

from django.conf import settings
from pydantic import Field

from knowledge.actions.work.leases import USUAL_SECONDS
from knowledge.queries.work.tasks import Worker
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from mcpbridge.registry import Call
from mcpbridge.tools.mindgraph.conventions import AboutCode
from mcpbridge.tools.mindgraph.rendering import Bounded

Status = Literal["pending", "in_progress", "blocked", "completed", "cancelled"]


class Plan(AboutCode, Bounded):
    action: Literal[
        "create_task", "create_plan", "add_step", "update_status", "get_plan",
        "resume_work", "claim_task", "heartbeat", "start_iteration", "checkpoint_iteration", "block_task",
        "complete_task", "abandon_iteration",
        "start_execution", "complete_execution", "fail_execution", "register_agent", "get_executions", "get_pending",
        "create_flow", "add_procedure_step", "add_affordance", "add_control", "assess_risk", "get_assessments",
    ]  # fmt: skip
    task_uid: str = ""
    goal_uid: str = ""
    plan_uid: str = ""
    step_uid: str = ""
    flow_uid: str = ""
    target_uid: str = ""
    scope_uids: list[str] = Field([], max_length=20, description="Projects or other names that a task belongs to.")
    depends_on_uids: list[str] = Field([], max_length=100, description="Tasks or steps that come first.")
    status: Status | None = None
    session_uid: str = Field("", description="By default, this connection.")
    lease_epoch: int | None = Field(None, ge=0, description="From your claim. Each write as its holder needs it.")
    expected_version: int | None = Field(None, ge=0, description="The task's, from the latest reply.")
    lease_ttl_secs: int = Field(USUAL_SECONDS, ge=1, le=86_400)
    allow_takeover: bool = Field(False, description="Claim it although another's lease on it has run out.")
    execution_uid: str = ""
    execution_status: Literal["completed", "failed", "abandoned"] | None = Field(
        None, description="Ends the iteration."
    )
    task_status: Status | None = None
    step_status: Status | None = None
    checkpoint_summary: str = ""
    test_summary: str = ""
    next_action: str = Field("", description="What a fresh agent should do first.")
    produces_node_uids: list[str] = Field([], max_length=100)
    produces_node_uid: str = ""
    release_lease: bool = False
    reason: str = Field("", description="For block_task and abandon_iteration.")
    override_reason: str = Field("", description="Why the task is complete without a completed iteration.")
    executor_uid: str = ""
    affordance_uid: str = ""
    input_snapshot: dict[str, Any] = {}
    output_snapshot: dict[str, Any] = {}
    side_effects: list[str] = Field([], max_length=50)
    outcome: str = ""
    error: str = ""
    filter_plan_uid: str = ""

    def worker(self, call: Call) -> Worker:
        actor = self.actor(call)
        agent = self.agent_id or ("default" if actor.token_id else settings.GRAPHIUM_AGENT_ID)
        session = self.session_uid or call.actor.session or f"token-{actor.token_id}"
        return Worker(actor, clip(agent, 200), clip(session, 200), clip(self.repository, 150))

    @property
    def repository(self) -> str:
        """A hook tells which one the session is in, or that it is in none."""
        context = self.invocation_context
        return storable(str(context.get("repoId") or ("none" if context.get("injectedBy") == "hook" else "")))

    @property
    def scopes(self) -> list[str]:
        return [clip(one, 150) for one in (*self.scope_uids, *([f"repo:{self.repository}"] if self.repository else []))]
