"""What each check asks of a draft written as fields. This holds in any language."""

from passdown_domain.rubric.case import Ruling, broken, met
from passdown_domain.rubric.fields import Fields
from passdown_domain.rubric.filler import has_substance, is_placeholder

# For each check, the fields of which one must be filled in.
_NEEDED = {
    "objective": ["objective"],
    "result": ["completed_work", "evidence"],
    "attempts": ["failed_attempts"],
    "next_step": ["next_step"],
    "criterion": ["progress_criterion"],
    "progress": ["completed_work", "evidence", "missing_information", "blockers"],
    "onward": ["next_step", "conclusion"],
}


def filled_in(check: str, fields: Fields) -> Ruling | None:
    """Whether the fields that the check needs say something; None if it needs none."""
    if check == "context":
        return _context(fields)
    if check not in _NEEDED:
        return None
    names = _NEEDED[check]
    for name in names:
        entries = fields.entries(name)
        if any(not is_placeholder(entry) if check == "attempts" else has_substance(entry) for entry in entries):
            return _backed(fields) if name == "completed_work" else met(f"`{name}` is filled in.")
    listed = " or ".join(f"`{name}`" for name in names)
    hint = ', or with "none known"' if check == "attempts" else ""
    return broken(f"Nothing of substance is in {listed}.", f"Fill in {listed} with a sentence{hint}.")


def _backed(fields: Fields) -> Ruling:
    evidence, fix = fields.entries("evidence"), "Fill in `evidence` with a file, commit, command or figure."
    if any(map(has_substance, evidence)):
        return met("`completed_work` and `evidence` are filled in.")
    if evidence:
        return broken("Nothing of substance is in `evidence`.", fix)
    return met("`completed_work` is filled in.", fix)


def _context(fields: Fields) -> Ruling:
    for name in ("conditions", "unresolved_issue"):
        entries = fields.entries(name)
        if entries and all(map(is_placeholder, entries)):
            return broken(f"Nothing of substance is in `{name}`.", f'Fill in `{name}`, or write "none".')
    if fields.entries("conditions") and fields.entries("unresolved_issue"):
        return met("`conditions` and `unresolved_issue` are filled in.")
    return met("The context is at most implied.", "Fill in `conditions` and `unresolved_issue`.")
