"""The messages in the source that the admin may show, found without running it."""

import ast
from collections import defaultdict
from functools import cache
from pathlib import Path

import knowledge
from knowledge.actions.knowledge import NOTHING_CITED
from knowledge.actions.tables import TABLES
from knowledge.messages import Message, named, term
from knowledge.models import Advice, Entity, Observation, PageKind, ProposalState, Relation, Ruling, Space, State
from knowledge.models.pages import ASTERISM_TYPES
from knowledge.queries.claims import CERTAINTIES
from knowledge.queries.mindmap.nodes import Role

PACKAGE = Path(knowledge.__file__).parent
# These answer programs and terminals, in English.
NEVER_IN_THE_ADMIN = ("api", "installation", "management", "migrations")

# The calls that make a term of a plain string, with the position of that argument.
TAKES_A_TERM = {
    "term": 0,
    "Refusal": 1,
    "Protected": 0,
    "ExtractionError": 1,
    "TryAgain": 0,
    "check_is_curator": 1,
    "within": 0,
    "flag": 0,
}
# The calls that store what they are given, so that only a Message can be translated.
TAKES_A_MESSAGE = {"operation": [2], "summarise": [0], "draft_proposal": [1, 2], "Recorder": [2]}
STORED_WITH_WORDING = {
    "Job": ["summary", "message"],
    "Proposal": ["summary", "reason"],
    "update": ["summary", "message"],
}

COLUMNS = [rules.word_for(name) for rules in TABLES.values() if rules.is_shown for name in rules.fields]
# What reaches `term` and `named` in a variable.
TERMS = (
    *PageKind.values,
    *State.values,
    *ProposalState.values,
    *Ruling.values,
    *Space.labels,
    *CERTAINTIES,
    *ASTERISM_TYPES,
    *map(str.capitalize, Advice.KINDS),
    Role.TAG,
    Role.QUESTION,
    NOTHING_CITED,
    *(model.TABLE for model in (Entity, Observation, Relation)),
    *(word for word in COLUMNS if isinstance(word, Message)),
)
NOUNS = (*PageKind.values, "map", "node", *(rules.model._meta.verbose_name_raw for rules in TABLES.values()))


def message_ids():
    ids = [term(one).id for one in TERMS] + [named(noun, "").id for noun in NOUNS]
    for source in sources():
        ids += [one.value for one in source.arguments({"say": 0}) if is_literal(one)]
        ids += [term(one.value).id for one in source.arguments(TAKES_A_TERM) if is_literal(one)]
        ids += [named(one.value, "").id for one in source.arguments({"named": 0}) if is_literal(one)]
    return list(dict.fromkeys(ids))


@cache
def sources():
    files = (file.relative_to(PACKAGE) for file in sorted(PACKAGE.rglob("*.py")))
    return [
        Source(file.as_posix(), (PACKAGE / file).read_text(encoding="utf-8"))
        for file in files
        if file.parts[0] not in NEVER_IN_THE_ADMIN
    ]


def is_literal(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value != ""


def is_composed(node):
    """Whether it is a text put together in English: by an f-string, an operator, `format` or `join`."""
    is_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
    return isinstance(node, ast.JoinedStr | ast.BinOp) or (is_method and node.func.attr in ("format", "join", "strip"))


class Source:
    def __init__(self, name, code):
        self.name = name
        self.calls = defaultdict(list)
        self.summaries = []
        self._variables = {}
        tree = ast.parse(code)
        constants = _assigned(tree.body)
        for statement in tree.body:
            for scope in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
                self._read(list(ast.walk(scope)), constants)

    def _read(self, nodes, constants):
        variables = constants | _assigned(nodes)
        for node in nodes:
            if isinstance(node, ast.Name):
                self._variables[node] = variables.get(node.id, [])
            elif isinstance(node, ast.Call):
                self.calls[getattr(node.func, "id", None) or getattr(node.func, "attr", None)].append(node)
            elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).endswith("operation.summary"):
                self.summaries.append(node.value)

    def values(self, node):
        """What an expression may come to, through conditions and through the variables of its function and module."""
        found, waiting = [], [node]
        while waiting:
            if (one := waiting.pop(0)) in found:
                continue
            found.append(one)
            if isinstance(one, ast.IfExp):
                waiting += [one.body, one.orelse]
            elif isinstance(one, ast.BoolOp):
                waiting += one.values
            else:
                waiting += self._variables.get(one, [])
        return found

    def arguments(self, positions):
        given = (call.args[at] for name, at in positions.items() for call in self.calls[name] if call.args[at:])
        return [value for argument in given for value in self.values(argument)]

    def untranslatable(self):
        """The lines with a refusal, summary or template that would stay in English."""
        stored = [
            one for name, places in TAKES_A_MESSAGE.items() for at in places for one in self.arguments({name: at})
        ]
        stored += [value for summary in self.summaries for value in self.values(summary)]
        for name, fields in STORED_WITH_WORDING.items():
            given = (keyword.value for call in self.calls[name] for keyword in call.keywords if keyword.arg in fields)
            stored += [value for one in given for value in self.values(one)]
        faults = [one for one in stored if is_literal(one) or is_composed(one)]
        faults += filter(is_composed, self.arguments(TAKES_A_TERM))
        if self.name != "messages.py":
            faults += [call for call in self.calls["say"] if not is_literal(call.args[0])]
        return sorted({one.lineno for one in faults})


def _assigned(nodes):
    variables = defaultdict(list)
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AugAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name):
                variables[target.id].append(node.value)
    return variables
