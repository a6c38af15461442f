"""Checks on what a text leaves for the next person."""

from passdown_domain.rubric.case import Case, Ruling, broken, lacking, met_by, quoted
from passdown_domain.rubric.reading.labels import Section
from passdown_domain.rubric.reading.roles import Role
from passdown_domain.rubric.reading.sentences import Sentence
from passdown_domain.rubric.reading.tokens import word_set

ADD_STEP = 'Add a sentence such as "Next step: <one action> on <which file, system or material>, using <inputs>."'
ADD_CRITERION = 'Add a sentence such as "Progress means <the outcome of that step that anyone could check>."'
ADD_ENDING = 'Add "Next step: <one action>.", or "The objective is met (or not worth pursuing) because <reason>."'

_LEAST_IMPLIED = 0.08
_SENTENCES_OF_A_NOTE = 14
_WORDS_OF_A_FRAGMENT = 4
_JOINTS = word_set("/ -> and so until if whether")


def next_step(case: Case) -> Ruling:
    return _step(case, ADD_STEP) or lacking("No next step is named.", ADD_STEP)


def criterion(case: Case) -> Ruling:
    labelled = case.under(Section.CRITERION)
    implied = [] if labelled else [s for s in case.sentences if _implies_its_outcome(s, len(case.sentences))]
    if stated := _definite(case, Role.CRITERION, Role.GOAL, Role.STEP) or implied:
        return met_by(stated[0], Role.CRITERION, "what would count as progress", ADD_CRITERION)
    if labelled:
        return broken("What is given as progress is nothing that could be checked.", ADD_CRITERION)
    return lacking("Nothing says what would count as progress.", ADD_CRITERION)


def onward(case: Case) -> Ruling:
    if busywork := [s for s in case.faults(Role.BUSYWORK) if s.chance(Role.BUSYWORK) > s.chance(Role.ENDING)]:
        fix = "Remove that step. If the objective is met, say so and stop."
        return broken(f"{quoted(busywork[0])} makes up work to keep the thread going.", fix)
    if (endings := case.stating(Role.ENDING)) and endings[0].has(Role.ENDING):
        return met_by(endings[0], Role.ENDING, "a reason why the work can end", ADD_ENDING)
    step = _step(case, ADD_ENDING)
    if not step and (promise := case.fault(Role.PROMISE)) and len(promise.terms) > 1:
        return met_by(promise, Role.STEP, "the next step", ADD_ENDING)
    return step or lacking("It neither leaves a next step nor says why none is needed.", ADD_ENDING)


def _step(case: Case, fix: str) -> Ruling | None:
    steps, vague = _definite(case, Role.STEP), case.fault(Role.VAGUE)
    if steps and (steps[0].has(Role.STEP) or not vague):
        return met_by(steps[0], Role.STEP, "the next step", fix)
    return broken(f"{quoted(vague)} does not name one thing to do.", fix) if vague else None


def _implies_its_outcome(step: Sentence, sentences: int) -> bool:
    """One bare clause has no room for that. In a whole note, a step that names its command or file is enough."""
    exact = sentences >= _SENTENCES_OF_A_NOTE and step.scope is Section.NEXT and step.marked
    hinted = step.chance(Role.CRITERION) >= _LEAST_IMPLIED and _JOINTS.intersection(step.words[1:-1])
    return step.has(Role.STEP) and bool(exact or hinted)


def _definite(case: Case, role: Role, *others: Role) -> list[Sentence]:
    """A faint sign does not count in a fragment, a report or a remark, or in a sentence with one of the other roles."""
    return [
        s
        for s in case.stating(role, unless=[Role.VAGUE])
        if s.has(role) or (len(s.words[1:-1]) > _WORDS_OF_A_FRAGMENT and not s.has(Role.RESULT, Role.OPINION, *others))
    ]
