"""Checks on what a text leaves for the next person."""

from passdown_domain.rubric.case import Case, Ruling, broken, lacking, met_by, quoted
from passdown_domain.rubric.reading.labels import Section
from passdown_domain.rubric.reading.roles import Role
from passdown_domain.rubric.reading.sentences import Sentence
from passdown_domain.rubric.reading.tokens import word_set

ADD_STEP = 'Add a sentence such as "Next step: <one action> on <which file, system or material>, using <inputs>."'
ADD_CRITERION = 'Add a sentence such as "Progress means <the outcome of that step that anyone could check>."'
ADD_ENDING = 'Add "Next step: <one action>.", or "The objective is met (or not worth pursuing) because <reason>."'

_JOINTS = word_set("/ -> and so until if whether")


def next_step(case: Case) -> Ruling:
    return _step(case, ADD_STEP) or lacking("No next step is named.", ADD_STEP)


def criterion(case: Case) -> Ruling:
    labelled = case.under(Section.CRITERION)
    # A faint sign counts only where nothing else is offered as the criterion, and not in the goal.
    offered = labelled or case.fault(Role.VAGUE)
    possible = _definite(case, Role.CRITERION)
    faint = [] if offered else [s for s in possible if not s.has(Role.GOAL) and not _is_a_bare_step(s)]
    if stated := [sentence for sentence in possible if sentence.has(Role.CRITERION)] or faint:
        return met_by(stated[0], Role.CRITERION, "what would count as progress", ADD_CRITERION)
    if labelled:
        return broken("What is given as progress is nothing that could be checked.", ADD_CRITERION)
    return lacking("Nothing says what would count as progress.", ADD_CRITERION)


def onward(case: Case) -> Ruling:
    if busywork := case.fault(Role.BUSYWORK):
        fix = "Remove that step. If the objective is met, say so and stop."
        return broken(f"{quoted(busywork)} makes up work to keep the thread going.", fix)
    endings, step = case.stating(Role.ENDING), _step(case, ADD_ENDING)
    if endings and (endings[0].has(Role.ENDING) or not step):
        return met_by(endings[0], Role.ENDING, "a reason why the work can end", ADD_ENDING)
    if not step and (promise := case.fault(Role.PROMISE)) and len(promise.terms) > 1:
        return met_by(promise, Role.STEP, "the next step", ADD_ENDING)
    return step or lacking("It neither leaves a next step nor says why none is needed.", ADD_ENDING)


def _step(case: Case, fix: str) -> Ruling | None:
    steps, vague = _definite(case, Role.STEP), case.fault(Role.VAGUE)
    if steps and (steps[0].has(Role.STEP) or not vague):
        return met_by(steps[0], Role.STEP, "the next step", fix)
    return broken(f"{quoted(vague)} does not name one thing to do.", fix) if vague else None


def _is_a_bare_step(sentence: Sentence) -> bool:
    """A step of one clause has no room for its outcome."""
    return sentence.has(Role.STEP) and not _JOINTS.intersection(sentence.words[1:-1])


def _definite(case: Case, role: Role) -> list[Sentence]:
    """The sentences that may have the role, but for vague ones, and for reports that only faintly do."""
    stating = (s for s in case.stating(role) if s.chance(role) > s.chance(Role.VAGUE))
    return [sentence for sentence in stating if sentence.has(role) or not sentence.has(Role.RESULT)]
