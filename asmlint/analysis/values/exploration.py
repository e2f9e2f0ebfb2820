"""One question about one kernel: run it for every input, settle what that leaves open, replay it.

An answer is *proved* if it holds in a fixed point of the interpreter, *shown* if a replay with
concrete inputs exhibits it, and otherwise *unknown*.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from asmlint.analysis.values.domain.agreement import Agreement
from asmlint.analysis.values.domain.budget import ExhaustedError
from asmlint.analysis.values.domain.conditions import Atom, Condition, atoms_in
from asmlint.analysis.values.domain.rewriting import Rewriter
from asmlint.analysis.values.domain.terms import Plain, Sum, Term, TermKind, split
from asmlint.analysis.values.domain.threads import Known, shared_threads
from asmlint.analysis.values.domain.values import Values
from asmlint.analysis.values.execution import launching
from asmlint.analysis.values.execution.inputs import Outcome, UnknownInputs
from asmlint.analysis.values.execution.interpreter import Interpreter, Observer
from asmlint.analysis.values.execution.loops import Facts, LoopRules, Unrolling
from asmlint.analysis.values.execution.runs import Runs
from asmlint.analysis.values.execution.slicing import Question, Slice
from asmlint.analysis.values.execution.workgroup import run_workgroup
from asmlint.analysis.values.solver.models import Model
from asmlint.analysis.values.solver.refuting import Refuter
from asmlint.analysis.values.solver.searching import Goal, Roots, Search
from asmlint.analysis.values.witness import BUFFER_BYTES, Given, InputNames, Witness, branches_on
from asmlint.isa.abi.launch import WAVE_ID
from asmlint.program.graph import Block
from asmlint.program.kernels import Kernel


class Precision(NamedTuple):
    """One setting of the interpreter. Each is sound; a later one costs more and proves more."""

    unrolling: Unrolling
    prunes: bool = False  # try to refute each branch, and give loops the facts that were learned


PRECISIONS = (
    # Enough for double to quadruple buffering, and for the short loops that compilers leave.
    Precision(Unrolling(unknown_length=8, known_length=64, period=4)),
    Precision(Unrolling(unknown_length=8, known_length=64, period=4, peeled=2), prunes=True),
    # Two rings of up to 16 slots repeat within 256 trips.
    Precision(
        Unrolling(unknown_length=256, known_length=256, period=12, peeled=3, always=True),
        prunes=True,
    ),
)
# Budgets, in units of work; see `Budget`. A run gets more for each instruction of the kernel.
_FOR_A_PROOF, _FOR_A_REPLAY, _FOR_EACH_INSTRUCTION = 400_000, 120_000, 100
_FOR_EACH_PLACE = 1000  # that the question asks about
_REPLAY_SHARE = 10  # a replay has no unknowns to work on, so it gets this part of those two
_FOR_A_LOCAL_PROOF = 30_000
# Most searches that succeed are quick. Once many have failed, only such ones are made.
_FOR_A_SEARCH, _FOR_AN_EASY_SEARCH, _FOR_FAILED_SEARCHES = 20_000, 1_500, 60_000
_MOST_BUFFERS = 127
# What arguments are unless a search has a reason to change them: the least launch, one that goes
# round loops a few times, one that fills tiles, and one that has work for the largest workgroup.
SMALL, FEW, LARGE, _HUGE = 1, 3, 320, 20_480
_HUGE_EVEN_AS_FLOAT = 0x46800000


class Exploration:
    """The values and the slice that all the runs for one question share."""

    def __init__(self, kernel: Kernel, question: Question) -> None:
        self.kernel = kernel
        self.values = Values(
            shared_threads(kernel.code.subtarget.wave_size, launching.most_waves(kernel))
        )
        self.runs = Runs(Slice(kernel, question), self.values)
        self.shortcuts = self.runs.slice.shortcuts
        self._fixed_bytes = launching.fixed_bytes(kernel)
        self._inputs = UnknownInputs(self.values, self._fixed_bytes)
        self.agreement = self._inputs.agreement = (
            Agreement(self.values) if question.follows_data else None
        )
        self.size = sum(block.stop - block.start for block in self.runs.slice.relevant)
        self._for_size = _FOR_EACH_INSTRUCTION * self.size + _FOR_EACH_PLACE * len(question.reads)
        self._for_failures = _FOR_FAILED_SEARCHES
        self._failed: dict[Hashable, int] = {}  # searches, each with the budget that it had
        self._facts: Facts = {}
        self._roots = Roots()
        self._pointers: list[int] = []
        self.is_the_only_path = False  # the last proof met no unknown branch, and unrolled all
        self._cut_unrolling = False

    @cached_property
    def refuter(self) -> Refuter:
        """What proves conditions false."""
        return Refuter(self.values)

    @property
    def loads(self) -> dict[Term, Outcome]:
        """Where each loaded value was first seen."""
        return self._inputs.loaded_into

    def is_worth(self, precision: Precision) -> bool:
        """Say whether a setting could prove more than the last one did."""
        return self._cut_unrolling if precision.unrolling.always else not self.is_the_only_path

    def _prover(self, observer: Observer, precision: Precision) -> Interpreter:
        question = self.runs.slice.question
        rules = LoopRules(
            self.values,
            precision.unrolling,
            self.agreement,
            lambda known, wanted: self.is_refuted(self.values.conditions.without(known, wanted)),
            observer.outdated,
            question.one_wave,
            self._facts if precision.prunes else {},
        )
        prover = Interpreter(self.kernel, self.values, self.runs, self._inputs, observer, rules)
        prover.rough_flights = bool(question.barriers) and not precision.prunes
        prover.refutes = self.is_refuted if precision.prunes else None
        return prover

    def prove(self, observer: Observer, precision: Precision) -> bool:
        """Show an observer all that can happen. Return False if the budget did not suffice."""
        prover = self._prover(observer, precision)
        complete = self._run(prover, self.values.conditions.true, _FOR_A_PROOF + self._for_size)
        assert prover.rules
        for place, facts in prover.rules.learned.items():
            self._facts.setdefault(place, {}).update(facts)
        self._cut_unrolling = prover.rules.cut_unrolling
        self.is_the_only_path = complete and not (prover.forked or prover.rules.generalised)
        return complete

    def prove_from(self, observer: Observer, start: Block) -> bool:
        """Do the same from some block on, whatever came before. That is quick, and often enough."""
        prover = self._prover(observer, PRECISIONS[0])
        return self._run(prover, self.values.conditions.true, _FOR_A_LOCAL_PROOF, start)

    def glance(self, observer: Observer, times: int = 1) -> bool:
        """Show an observer what can happen, for a small budget. Return whether that was all."""
        prover = self._prover(observer, PRECISIONS[0])
        return self._run(
            prover, self.values.conditions.true, times * (_FOR_A_LOCAL_PROOF + self.size)
        )

    def replay(self, observer: Observer, model: Model, waves: int) -> bool:
        """Show an observer what the first waves do in one launch. Return whether they ended."""
        interpreter = Interpreter(self.kernel, self.values, self.runs, model, observer)
        threads = self.values.conditions.leaf(self.values.threads.of_waves(range(waves)))
        return self._run(interpreter, threads, _FOR_A_REPLAY + self._for_size // _REPLAY_SHARE)

    def wind_down(self) -> None:
        """Let a replay that has shown what was wanted go on just a little, as it may show more."""
        budget = self.values.budget
        budget.left = min(budget.left, 1000 + 4 * self.size)

    def _run(
        self, interpreter: Interpreter, waves: Condition, units: int, start: Block | None = None
    ) -> bool:
        self.values.budget.left = units
        try:
            run_workgroup(interpreter, waves, start)
        except ExhaustedError:
            return False
        finally:
            self.refill()
        return True

    def refill(self) -> None:
        """Give the work between two runs a budget of its own."""
        self.values.budget.left = _FOR_A_PROOF

    def close(self) -> None:
        """Free the tables, which take far more memory than the answers. Only `witness` still works.

        Answers refer back to what made them, so the tables would otherwise last as long.
        """
        values = self.values
        for run in self.runs.values():
            run.steps.clear()
        makers = values.conditions, values.comparisons, values.terms
        for holder in (values, *makers, self.runs, self._inputs):
            vars(holder).clear()
        for name in ("refuter", "_ordinary_launches", "_roots", "_facts", "_failed", "agreement"):
            vars(self).pop(name, None)

    def first_model(self, default: int) -> Model:
        """Return where searches start: workgroup 0, and a buffer for each pointer."""
        kernel, threads = self.kernel, self.values.threads
        fixed: dict[Hashable, Known] = {}
        if kernel.launched:
            fixed.update(launching.work_item_ids(kernel, threads).items())
        ids = dict.fromkeys((*launching.workgroup_id_registers(kernel), WAVE_ID), 0)
        model = Model(self.values, fixed, dict(ids.items()), default=default)
        bases = dict.fromkeys(self._inputs.register(cell, 0) for cell, _ in self._fixed_bytes)
        terms = dict.fromkeys((*(split(base)[1][0][0] for base in bases), *self._inputs.pointers))
        pointers = [term for term in terms if term.kind is TermKind.LOAD or term.label not in ids]
        self._pointers = [n * BUFFER_BYTES for n in range(1, min(len(pointers), _MOST_BUFFERS) + 1)]
        for term, address in zip(pointers, self._pointers, strict=False):
            model.assign(term, address, 0, model.evaluator())
        for (cell, offset), octet in self._fixed_bytes.items():
            dword = model.registers[cell] + offset & ~3
            model.memory[dword] = model.memory.get(dword, 0) | octet << 8 * (offset & 3)
        return model

    @cached_property
    def _ordinary_launches(self) -> list[Rewriter]:
        """Evaluators for launches in which all arguments but the pointers are alike."""
        models = [self.first_model(n) for n in (LARGE, SMALL, _HUGE)]
        models[-1].default_result = _HUGE_EVEN_AS_FLOAT
        return [model.evaluator() for model in models]

    def plainly_hold(self, conditions: Sequence[Condition]) -> bool:
        """Say whether some conditions hold in an ordinary launch, each for a wave of its own.

        That shows no fault, but it saves looking for a proof that they cannot.
        """
        for launch in self._ordinary_launches:
            waves = [self.values.threads.waves_in(launch.condition(one).may) for one in conditions]
            if all(waves) and len(set().union(*waves)) >= len(waves):
                return True
        return False

    def ordinarily(self, condition: Condition) -> int:
        """Return the threads that meet a condition in a launch that fills its tiles."""
        return self._ordinary_launches[0].condition(condition).may

    def in_a_huge_launch(self, value: Plain) -> Known:
        """Return a value's numbers where all sizes and strides are large multiples of 4,096."""
        known = self._ordinary_launches[-1].value(value)
        assert not isinstance(known, Sum)
        return known

    def is_refuted(self, condition: Condition) -> bool:
        """Say whether it is proved that no thread meets a condition."""
        return not self.plainly_hold([condition]) and self.refuter.refutes(condition)

    def renew_searches(self) -> None:
        """Forget the searches that have failed, as the next are for other conditions."""
        self._for_failures = _FOR_FAILED_SEARCHES

    def find_model(self, goals: Sequence[Goal], default: int = SMALL) -> Model | None:
        """Look for inputs with which some threads meet some conditions."""
        budget, found = self.values.budget, None
        units = max(min(_FOR_A_SEARCH, self._for_failures // 2), _FOR_AN_EASY_SEARCH)
        self.refill()
        if self._failed.get(key := (frozenset(map(self._gist, goals)), default), 0) >= units:
            return None
        budget.left = units
        with suppress(ExhaustedError):
            start = self.first_model(default)
            found = Search(self.values, self.refuter.blaster, self._roots, start).run(goals)
        if not found:
            self._for_failures -= units - budget.left
            self._failed[key] = units
        self.refill()
        return found

    def _gist(self, goal: Goal) -> Goal | Condition:
        """Leave out a goal's thread, if its atoms are the same for all."""
        if any(atom.varies for atom in atoms_in(goal.condition)):
            return goal
        conditions = self.values.conditions
        own = conditions.both(goal.condition, conditions.leaf(1 << goal.thread))
        return conditions.for_some_thread(own)

    def witness(
        self, model: Model, read: int, wave: int, blocks: Iterable[Block], waves: int
    ) -> Witness:
        """Describe a replay, up to the time when it had read so many inputs."""
        kernel = self.kernel
        inputs = InputNames(kernel).of_replay(model, self._pointers, read)
        threads = waves * kernel.code.subtarget.wave_size
        size = None if kernel.workgroup_size or waves == 1 else threads
        return Witness(tuple(inputs), wave, branches_on(kernel, blocks, self.shortcuts), size)

    def unknowns(self, values: Iterable[Plain], conditions: Iterable[Condition]) -> list[Given]:
        """Name the inputs that some values or conditions depend on, the newest test's first."""
        parts: list[Atom | Term] = [term for value in values for term, _ in split(value)[1]]
        parts += reversed(list(atoms_in(*conditions)))
        roots = dict.fromkeys(root for part in parts for root in self._roots[part])
        names = InputNames(self.kernel)
        found = ((_named(names, root), self._inputs.loaded_into.get(root)) for root in roots)
        return list(dict.fromkeys(given.loaded(into) for given, into in found if given))


def _named(names: InputNames, term: Term) -> Given | None:
    if term.kind is TermKind.INPUT:
        return names.register(term.label, 0)
    if term.kind is TermKind.LOAD:
        offset, parts = split(term.operands[0])
        if len(parts) == 1 and isinstance(offset, int) and (pointer := _named(names, parts[0][0])):
            return names.memory(pointer, offset, 0)
        return Given("memory", "loaded data", 0)
    return (
        Given("result", "the result", 0, at=term.label.at)
        if isinstance(term.label, Outcome)
        else None
    )
