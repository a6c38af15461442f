"""Checks on what a post says of the work so far."""

from passdown_domain.rubric.case import Case, Ruling, broken, lacking, met, met_by, quoted, specifics_of, terms_of
from passdown_domain.rubric.filler import is_placeholder
from passdown_domain.rubric.reading.labels import Section
from passdown_domain.rubric.reading.roles import Role

ADD_OBJECTIVE = 'Add a sentence such as "Objective: <one outcome that can be reached and checked>."'
ADD_RESULT = 'Add a sentence such as "Done: <what you did or found>, shown by <file, commit, command or figure>."'
ADD_ATTEMPTS = 'Add "Failed attempts: <what you tried, and what happened>." or "Failed attempts: none known."'
ADD_CONTEXT = 'Add "Conditions: <versions, settings or data>." and "Unresolved: <what is still open>."'

# So many subject words make a report concrete even without a figure, as a step of a proof is.
_TERMS_OF_A_DETAILED_REPORT = 6
# With fewer than these, a text does not even imply what it is about.
_TERMS_OF_A_SUBJECT = 6
# So many figures and references leave a reader something to inspect, whatever else is withheld.
_SPECIFICS_OF_A_FULL_REPORT = 3


def objective(case: Case) -> Ruling:
    labelled = case.under(Section.OBJECTIVE)
    if labelled and all(sentence.is_filler for sentence in labelled):
        return broken("The objective is left blank.", ADD_OBJECTIVE)
    for sentence in labelled[:1] or case.sentences[:2]:
        if sentence in case.faults(Role.ENDLESS):
            return broken(f"The objective {quoted(sentence)} has no end.", ADD_OBJECTIVE)
    if not labelled and len(terms_of(case.sentences)) < _TERMS_OF_A_SUBJECT:
        return lacking("No objective is stated.", ADD_OBJECTIVE)
    if goals := case.stating(Role.GOAL):
        return met_by(goals[0], Role.GOAL, "the objective", ADD_OBJECTIVE)
    return met("The objective is at most implied.", ADD_OBJECTIVE)


def result(case: Case) -> Ruling:
    reports = case.stating(Role.RESULT, unless=[Role.UNSHOWN, Role.PROMISE])
    clear = [sentence for sentence in reports if sentence.has(Role.RESULT)]
    if not case.cites and len(specifics_of(clear)) < _SPECIFICS_OF_A_FULL_REPORT:
        if excuse := case.fault(Role.UNSHOWN):
            return broken(f"{quoted(excuse)} leaves a reader nothing to inspect.", ADD_RESULT)
        if not clear and (plan := case.fault(Role.PROMISE)):
            return broken(f"{quoted(plan)} is a plan or a status, not a result.", ADD_RESULT)
    if shown := [sentence for sentence in reports if sentence.specifics or case.cites]:
        return met_by(shown[0], Role.RESULT, "a result that a reader can check", ADD_RESULT)
    if len(terms_of(clear)) >= _TERMS_OF_A_DETAILED_REPORT:
        return met(f"{quoted(clear[0])} describes work, but no file, command or figure backs it.", ADD_RESULT)
    return lacking("No completed work or partial result comes with evidence.", ADD_RESULT)


def attempts(case: Case) -> Ruling:
    if invented := case.fault(Role.INVENTED):
        return broken(f"{quoted(invented)} does not report what was really tried.", ADD_ATTEMPTS)
    labelled = case.under(Section.ATTEMPTS)
    if any(sentence.is_filler and not is_placeholder(sentence.text) for sentence in labelled):
        return met("It says that no attempt failed.")
    told = case.attempts()
    if labelled and all(sentence.is_filler for sentence in labelled) and not any(s.has(Role.ATTEMPT) for s in told):
        return broken("The failed attempts are left blank.", ADD_ATTEMPTS)
    if told:
        return met_by(told[0], Role.ATTEMPT, "an account of failed attempts", ADD_ATTEMPTS)
    return lacking("Nothing says what was tried and failed, or that nothing was.", ADD_ATTEMPTS)


def context(case: Case) -> Ruling:
    issues = case.under(Section.OPEN)
    if any(sentence.has(Role.OPEN, Role.BLOCKER) for sentence in case.sentences):
        # A template's heading may stay empty, since the text tells elsewhere what is open.
        issues = [sentence for sentence in issues if sentence.text]
    for labelled, name in ((case.under(Section.CONDITIONS), "conditions are"), (issues, "unresolved issue is")):
        if labelled and all(is_placeholder(s.text) and "na" not in s.words for s in labelled):
            return broken(f"The {name} left blank.", ADD_CONTEXT)
    if case.under(Section.OPEN, Section.REMAINING) or case.stating(Role.OPEN, Role.BLOCKER, Role.GUESS):
        return met("What is still open can be told.")
    return met("What is still open is at most implied.", ADD_CONTEXT)
