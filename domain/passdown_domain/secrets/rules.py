"""What secrets look like.

To keep a scan linear, a repetition is either bounded or runs over text in which its rule cannot start again.
"""

import re
from collections.abc import Callable
from typing import NamedTuple


class Rule(NamedTuple):
    """A secret is one of the literal `starts`, then `rest`, in a match that `confirm` accepts.

    `rest` has exactly one group. It holds the secret, or is empty when the whole match is the secret.
    """

    kind: str
    starts: tuple[str, ...]
    rest: str
    confirm: Callable[[re.Match[str], str], bool]


_ALNUM = "[A-Za-z0-9]"
_URLSAFE = "[A-Za-z0-9_-]"
_BASE64 = "[A-Za-z0-9+/]"

# An escaped line break or a percent-encoded character ends in a letter or digit, yet still parts two words.
_WORD_START = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})")
_SAMPLE = re.compile("[xX]{8}|EXAMPLE")  # AWS marks the keys in its documentation so.
_PLACEHOLDER = re.compile(
    r"\A(?:\$[{(]|\$(?:[A-Za-z_]+\d*|[A-Z][A-Z0-9]*_[A-Z0-9_]+)\Z|[{<\[%].*[]}>%]\Z|%(?:\(\w+\))?s\Z)"
    rf"|\*{{3}}|\.{{3}}|…|•|{_SAMPLE.pattern}"
)
_NOT_A_PASSWORD = re.compile(
    r"(?i)(?:(?:your|my|the|db|app|user)[_-]?)?(?:pass(?:word|wd)?|pwd?|secret|token|(?:api[_-]?)?key)"
    r"(?:[_-]?here)?|redacted|hidden|masked|changeme|example|test|x+|\*+"
    r"|\d{1,5}[?#,].*"  # a port, with an email address further on
)
_REFERENCE = re.compile(
    r"[~.]{1,2}/.*|/[A-Za-z][a-z]+/.*|[a-z]+://.*|(?:arn|sha\d+|md5)[:-].*"  # a place or a digest
    r"|[a-z]{2,8}_[0-9a-f]{20}"  # one of Passdown's ids
    r"|\w{8}(?:-\w{4}){3}-\w{12}"  # a UUID
    r"|(?:[a-z0-9]{1,12}[-_./:@,]+)+[a-z0-9]{1,12}|(?:[A-Z0-9]{1,12}[-_:.]+)+[A-Z0-9]{1,12}"  # a name
    r"|\[.*(?:a-z|A-Z|0-9).*\].*"  # a regular expression
)
_HOLDERS = "settings|config|conf|cfg|env|os|process|self|this|vars?|secrets|creds|credentials|opts|options|args|params"
_VARIABLE = re.compile(
    rf"[$@&]?(?:(?i:{_HOLDERS})(?:\??\.[A-Za-z_]\w{{0,40}})+"  # read from where programs keep settings
    r"|[\w./]{1,40}(?:[_./](?i:key|secret|token|password|pw)|Key|Secret|Token|Password)"  # named for what it holds
    r"(?:_?[vV]?\d{1,2})?(?:_[A-Za-z]{2,4})?)"
)
_BEFORE_A_NAME = re.compile(r":\d{12}:\Z")  # In an ARN, `secret:` comes between the account and the secret's name.
_HEX = re.compile("[0-9a-fA-F]+")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_PASSWORD_CLASSES = tuple(map(re.compile, ("[a-z]", "[A-Z]", "[0-9]", "[!@#$%^&*?]")))
_POSITION_TOKEN = re.compile(
    r"(?i)(?:page|pagination|next|forward|backward|continuation|cursor|sync|resume|fencing|idempotency)[ _-]?\Z"
)
_IN_A_SENTENCE = re.compile(r"(?<=[a-z] )[a-z]+: ")


def _is_token(match: re.Match[str], _: str) -> bool:
    return bool(_WORD_START.match(match.string, match.start())) and not _SAMPLE.search(match[0])


def _is_url_password(match: re.Match[str], password: str) -> bool:
    # A password that repeats the user's name, as in `postgres:postgres`, is a published default. So is Oracle's.
    is_default = match[0].startswith((f"://{password}:", "://scott:tiger@"))
    return not (is_default or _NOT_A_PASSWORD.fullmatch(password.rstrip("]")) or _PLACEHOLDER.search(password))


def _is_random(_: re.Match[str], value: str) -> bool:
    """Whether a value looks generated, and not like a name, a reference or a placeholder."""
    if _PLACEHOLDER.search(value) or _REFERENCE.fullmatch(value) or _VARIABLE.fullmatch(value) or value.isdigit():
        return False
    if _HEX.fullmatch(value) or all(kind.search(value) for kind in _PASSWORD_CLASSES):
        return len(set(value)) > 4
    # Character entropy cannot tell a short key from an identifier. The length of their pieces can: words
    # average four characters or more, while random text changes between cases and digits every two or so.
    pieces = _PIECE.findall(value)
    if value.isalnum() and (value.islower() or value.isupper()):
        return len(pieces) > 4  # With one case there are only the changes to and from digits.
    return len(pieces) > 3 and sum(map(len, pieces)) < 3.2 * len(pieces)


def _is_assigned_secret(match: re.Match[str], value: str) -> bool:
    text, start = match.string, match.start()
    before = text[max(start - 14, 0) : start]
    if _POSITION_TOKEN.search(before) or _BEFORE_A_NAME.search(before):
        return False
    # In "the commit that removed the password: 3f2b…" the colon is punctuation, and a hash follows it.
    if _IN_A_SENTENCE.match(text, start) and _HEX.fullmatch(value.rstrip(".")):
        return False
    return _is_random(match, value.rstrip("."))


def _token(kind: str, starts: str, rest: str) -> Rule:
    return Rule(kind, tuple(starts.split()), rest + "()", _is_token)


def _any_case(*words: str) -> tuple[str, ...]:
    return tuple(spelling for word in words for spelling in (word, word.title(), word.upper()))


# A header alone is only talk about a key. Quoting and escaping may come between it and the key's first line.
_PEM = (
    r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}(?:[\s>\"'`,+#]|\\{1,2}[nr]){0,80}+"
    rf"(?:{_BASE64}{{16}}|MI[A-Z]|Proc-Type:|Version:|Comment:)()"
)
_ASSIGNED = (
    r"[\\\"'`*\]]{0,3}+[ \t]{0,32}+(?::=|=>|[:=])(?![:=])(?:\*\*)?[ \t]{0,32}+\\?[\"'`]?+"
    r"((?<=[\"'`])[^\s\"'`\\]{12,128}+|(?:[^\s\"'`\\&,;:=<>()\[\]{}]|&(?!\w{1,32}=)){12,128}+(?![(\[]))"
)

RULES = (
    Rule("private key", ("-----", "---- "), _PEM, lambda *_: True),
    Rule("private key", ("Private-Lines: ",), rf"\d{{1,3}}(?:\s|\\[nr]){{1,32}}+{_BASE64}{{16}}()", _is_token),
    _token("private key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    _token("Passdown token", "pdt_", f"{_URLSAFE}{{43}}"),
    _token("AWS access key", "AKIA ASIA ABIA ACCA", f"[A-Z0-9]{{16}}(?!{_ALNUM})"),
    _token("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", f"{_ALNUM}{{36}}"),
    _token("GitHub token", "github_pat_", f"{_ALNUM}{{22}}_{_ALNUM}{{59}}"),
    _token("GitLab token", "gl", f"(?:pat|dt|rt|ft|ptt|cbt|imt|oas|soat|agent)-{_URLSAFE}{{20}}"),
    _token("Slack token", "xox xapp", r"[abeoprs]?-[0-9][A-Za-z0-9-]{20}"),
    _token("Slack webhook", "hooks.slack.com/services/", rf"T\w{{1,16}}/B\w{{1,16}}/{_ALNUM}{{20}}"),
    _token("Discord webhook", "discord", rf"(?:app)?\.com/api/webhooks/\d{{17,20}}/{_URLSAFE}{{60}}"),
    _token("Stripe key", "sk_ rk_", f"(?:live|test)_{_ALNUM}{{24}}"),
    _token("Stripe key", "whsec_", f"{_BASE64}{{32}}"),
    _token("Anthropic key", "sk-ant-", rf"[a-z]{{3,5}}\d\d-{_URLSAFE}{{32}}"),
    _token("OpenRouter key", "sk-or-v1-", "[0-9a-f]{64}"),
    _token("OpenAI key", "sk-", f"(?:(?:proj|svcacct|admin)-{_URLSAFE}{{40}}|{_ALNUM}{{32}})"),
    _token("Google credential", "AIza", f"{_URLSAFE}{{35}}"),
    _token("Google credential", "GOCSPX- ya29.", f"{_URLSAFE}{{28}}"),
    _token("npm token", "npm_", f"{_ALNUM}{{36}}"),
    _token("PyPI token", "pypi-AgE", f"{_URLSAFE}{{50}}"),
    _token("Hugging Face token", "hf_", f"{_ALNUM}{{34}}"),
    _token("SendGrid key", "SG.", rf"{_URLSAFE}{{22}}\.{_URLSAFE}{{43}}"),
    _token("Twilio key", "SK", f"[0-9a-f]{{32}}(?!{_ALNUM})"),
    _token("Azure key", "AccountKey= SharedAccessKey=", f"{_BASE64}{{43}}"),
    _token("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", "[0-9a-f]{64}"),
    _token("Docker token", "dckr_pat_", f"{_URLSAFE}{{27}}"),
    _token("Shopify token", "shp", "(?:at|ca|pa|ss)_[0-9a-fA-F]{32}"),
    _token("Vault token", "hvs. hvb.", f"(?:{_URLSAFE}{{90}}|{_ALNUM}{{24}})"),
    _token(
        "JSON Web Token",
        "eyJ",
        rf"(?:(?<!{_URLSAFE}...)|(?<=[\\%]....)|(?<=%.....)){_URLSAFE}{{8,}}+\.eyJ{_URLSAFE}++\.{_URLSAFE}{{20}}",
    ),
    Rule(
        "password in a URL",
        ("://",),
        r"[^\s:/?#\"'<>]{0,128}+:([^\s/@\"`]{1,128}+)@(?!sha256:)(?=[\w\[${<])",
        _is_url_password,
    ),
    Rule(
        "authorization header",
        _any_case("bearer"),
        r" {1,8}+([A-Za-z0-9_.~+/=-]{20,128}+)",
        _is_random,
    ),
    Rule(
        "authorization header",
        _any_case("authorization"),
        r"[\\\"':= ]{1,8}+(?i:basic|token) ([A-Za-z0-9_+/=-]{12,128}+)",
        _is_random,
    ),
    Rule(
        "password or key",
        _any_case("pass", "pwd", "secret", "token", "api", "access", "private", "signing", "encryption"),
        r"(?i:(?<=pass)(?:word|wd|phrase)?|(?<=pwd)|(?<=secret)|(?<=token)|[ _-]?key(?:_base)?)" + _ASSIGNED,
        _is_assigned_secret,
    ),
)
