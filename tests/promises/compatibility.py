"""What would break a user of one surface on meeting another. `surface.py` describes both."""

from tests.promises.surface import alternatives

INPUT, ANSWER = "input", "answer"

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_PYTHON_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}


def breaks(old, new):
    """One sentence for each break. Additions are none."""
    comparison, found = _Comparison(old, new), []
    checks = {
        "routes": comparison.route,
        "refusals": lambda *pair: comparison.fields(*pair, ANSWER),
        "commands": lambda *pair: comparison.fields(*pair, INPUT),
        "names": comparison.name,
        "methods": comparison.method,
        "tools": lambda *pair: comparison.fields(*pair, INPUT),
    }
    for section, check in checks.items():
        found += _each(old.get(section, {}), new.get(section, {}), check)
    return found


def _each(old, new, check):
    for key in old:
        yield from (f"{key}: {each}" for each in (check(old[key], new[key]) if key in new else ["is gone"]))


def _kept(what, old, new):
    return [f"{what} {each} is gone" for each in old if each not in new]


def _same(what, old, new):
    return [] if old == new else [f"{what} was {old} and is {new}"]


def _kind(alternative):
    if isinstance(alternative, str):
        return "object" if alternative.startswith("#") else _PYTHON_TYPES.get(alternative, alternative)
    kind = next(iter(alternative))
    return _JSON_TYPES[type(alternative["enum"][0])] if kind == "enum" else kind


def _by_kind(kind):
    grouped = {}
    for each in alternatives(kind):
        grouped.setdefault(_kind(each), []).append(each)
    return grouped


class _Comparison:
    def __init__(self, old, new):
        self._old, self._new, self._shapes = old, new, {}

    def route(self, old, new):
        yield from _same("the operation id", old["id"], new["id"])
        yield from _same("the list of tags", old["tags"], new["tags"])
        yield from self.fields(old["parameters"], new["parameters"], INPUT)
        yield from _each(old["body"], new["body"], lambda *pair: self.types(*pair, INPUT))
        if new["body_required"] and not old["body_required"]:
            yield "a body is now required"
        yield from _each(old["answers"], new["answers"], lambda *both: _each(*both, self._answer))
        yield from _each(old["refusals"], new["refusals"], lambda was, now: _kept("the code", was.split(), now.split()))

    def name(self, old, new):
        yield from _same("the code", old.get("code"), new.get("code"))
        yield from _kept("the base", old.get("bases", ()), new.get("bases", ()))
        yield from self.types(old.get("type", "any"), new.get("type", "any"), ANSWER)

    def method(self, old, new):
        old = self._old["methods"][old] if isinstance(old, str) else old
        new = self._new["methods"][new] if isinstance(new, str) else new
        positional = old["positional"].split()
        yield from _same("the order of arguments", positional, new["positional"].split()[: len(positional)])
        yield from self.fields(old["parameters"], new["parameters"], INPUT)
        for name in (each.removesuffix("?") for each in old["parameters"]):
            yield from _same(f"the default of {name}", old["defaults"].get(name), new["defaults"].get(name))
        yield from (f"the result: {each}" for each in self._answer(old["returns"], new["returns"]))

    def fields(self, old, new, use):
        was, now = ({name.removesuffix("?"): kind for name, kind in each.items()} for each in (old, new))
        yield from _each(was, now, lambda *pair: self.types(*pair, use))
        if use == INPUT:
            yield from (f"{name}: is now required" for name in now if name in new and name not in old)
        else:
            yield from (f"{name}: is now optional" for name in was if name in old and f"{name}?" in new)

    def types(self, old, new, use):
        """An input may take more than it did. An answer may only stop being null."""
        if (new if use == INPUT else old) == "any":
            return
        was, now = _by_kind(old), _by_kind(new)
        if use == INPUT:
            fits = was.keys() <= now.keys() | ({"integer"} if "number" in now else set())
        else:
            fits = was.keys() - {"null"} <= now.keys() <= was.keys()
        if not fits:
            yield f"was {' or '.join(was)} and is {' or '.join(now)}"
            return
        for kind in filter(now.__contains__, was):
            # In a union, each alternative is held against the one that is most like it.
            table = [[self._alternative(one, other, use) for other in now[kind]] for one in was[kind]]
            closest = [min(row, key=len) for row in (*table, *(zip(*table, strict=True) if use == ANSWER else ()))]
            yield from dict.fromkeys(each for found in closest for each in found)

    def _answer(self, old, new):
        return self.types(old, new, ANSWER)

    def _alternative(self, old, new, use):
        kind = _kind(old)
        if kind == "object":
            return self._object(old, new, use)
        if kind in ("array", "map"):
            return [each for part in old for each in self.types(old[part], new[part], use)]
        was, now = (each["enum"] if isinstance(each, dict) else None for each in (old, new))
        if was is None:
            return [f"now takes only {now}"] if now and use == INPUT else []
        if now is None:
            return ["may now have any value"] if use == ANSWER else []
        added = [f"the value {each} is new" for each in now if each not in was and use == ANSWER]
        return _kept("the value", was, now) + added

    def _object(self, old, new, use):
        was = self._old["shapes"][old] if isinstance(old, str) else old["object"]
        now = self._new["shapes"][new] if isinstance(new, str) else new["object"]
        key = id(was), id(now), use
        if key not in self._shapes:
            self._shapes[key] = []  # A shape may hold itself.
            self._shapes[key] = list(self.fields(was, now, use))
        return self._shapes[key]
