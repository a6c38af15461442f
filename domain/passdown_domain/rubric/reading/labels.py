"""Which part of a handoff a heading or a label announces."""

import re
from enum import StrEnum, auto
from functools import lru_cache

from passdown_domain.rubric.reading.tokens import word_set


class Section(StrEnum):
    CRITERION = auto()
    ATTEMPTS = auto()
    HYPOTHESIS = auto()
    DECISIONS = auto()
    ASIDE = auto()
    BLOCKER = auto()
    NEXT = auto()
    REMAINING = auto()
    OPEN = auto()
    INPUTS = auto()
    OBJECTIVE = auto()
    CONCLUSION = auto()
    EVIDENCE = auto()
    CONDITIONS = auto()
    PROGRESS = auto()
    RESULT = auto()


# Where a name fits several, the first wins: "done when" is a criterion, and "next goal" a step.
_NAMES = {
    Section.CRITERION: """criteri(on|a)|^success$|^acceptance$|^expect(ed)?( (result|outcome|output))?$|counts? as
        |(done|progress|good|better|pass|finished|success) (if|when|means|looks)
        |progress (test|check|signal|marker|measure)|(definition|measure|sign|test) of (done|progress|success)
        |how .*(know|tell)|good outcome|exit condition|helped if|验收标准|完了条件""",
    Section.ATTEMPTS: """attempt(s|ed)?$|^attempt(s|ed)|tried|^failed$
        |failed (approach|attempt|fix|experiment|operation)(es)?|dead end|(?<!does )not (work(ed)?|help(ed)?|pan out)
        |what (failed|did not$)|ruled out|went (nowhere|wrong)|false start|negative result
        |^(discarded|rejected|abandoned|unsuccessful|reverted)|(approaches|ideas) rejected|not (repeat|retry|to try)
        |^mistakes$|^no (luck|use)|失败的|尝试|試した""",
    Section.HYPOTHESIS: """hypothes[ie]s|guess|suspect|suspicion|theory|hunch|^belief$|conjecture|assumption|speculation
        |unconfirmed|unproven|^untested|(possible|likely|probable) cause""",
    Section.DECISIONS: "(?<!open )(?<!pending )decision(?!s? needed)|choices|trade ?off|rationale",
    Section.ASIDE: r"""(key|relevant|important|critical|reference) file|files? to read|reading|reference|non goal
        |out of scope|(future|optional|potential)(?!.* (follow|next|risk))|nice to have|backlog|ideas|\w+ id$|^total
        |^last updated|^((essential|useful|quick|relevant) )?commands$|how to run|conventions|guardrails
        |^(git|infrastructure|structured) stat(e|us)|not (change|touch)|^if .*broken""",
    Section.BLOCKER: """(?<!non )(?<!resolved )block(er|ed|ing)|^missing|waiting|obstacle|impediment|stuck|why needed
        |(needs?|requires?) (a )?human|human action|阻塞|障碍|ブロッカー""",
    Section.NEXT: """next(?! js)|immediate (task|action)|recommend(ed|ation)|^actions?( items?| required)?$|whoever
        |resum(e|ing)|to continue|^continue( from here)?$|^(top )?priorities$|^current priority$|continuation point
        |must do|needs? to happen|(going|moving) forward|^tomorrow$|pick(s|ing)? .*up|^start (here|with)
        |your (move|turn)|from here|first (step|action|thing|task)|what's needed|^(step|then|do|ask)$|^session startup
        |nächste[rn]?|próxim[oa]|prochaine|siguiente|下一階段|下一个|建议|下一步|下一阶段|下一轮|下次|接下来|次の|次に
        |次回|다음""",
    Section.REMAINING: """to ?do|(remain(s|ing)|pending|outstanding)(?! (issue|risk|bug|decision|question))|follow ?up
        |left(?! off)|still needed|^(upcoming|roadmap)|not (yet |been )?(done|started|implemented|built|completed)
        |unfinished|incomplete|queued|open (item|task|work)|待办|待辦|남은|미완료|待完成|未完成|后续|残り|残作業
        |pendiente""",
    Section.OPEN: r"""unresolved|^(still )?open|broken|not work(ing)?|^issues? (?!fixed|resolved)|needs attention
        |(open|current|active|remaining|outstanding) (question|issue|bug|concern)|open (problem|point)|loose end
        |problems? (found|encountered)|known (\w+ )?(issue|bug|problem|gap|limitation|risk|failure|caution)
        |still failing|(open|pending) decision|decisions? needed|failing test|risks?$|^risks? |setback|debt$|unverified
        |^problems$|not (verified|run|tested)|^(unknown|gap|issue|bug|caveat|concern|limitation|flag)s?$|what's wrong
        |what broke|未验证|한계|问题|問題|이슈|문제|遗留|风险|課題|未解決""",
    Section.INPUTS: "^inputs?|^needs?$|^needed|^access$|^materials|prerequisite",
    Section.OBJECTIVE: """goal|objective|aim|purpose|mission|intent|problem statement|task (description|summary)
        |^(the |current |original |active |your |user )?(task|problem|request|job|assignment|feature)$|^why (this|these)
        |^(target|wanted|want|question|scope|topic|motivation|(project )?overview)$|what this (project )?is|direction
        |^((current|session) (\\w+ )?)?focus$|(current|session) (slice|work|type)|^active (thread|milestone)
        |(we're|we are|we were|i'm|i am|i was) (building|doing)|(trying|working) (to|on)|objetivo|objectif|ziel|任务$
        |任務$|目标|目的|目標|목표""",
    Section.CONCLUSION: "conclusion|^resolution$|^verdict$",
    Section.EVIDENCE: """evidence|^verified$|verification|validation|^checks|^check .
        |^test(s|ing)?( (status|result|run|suite))?s?$|^(proof|repro|data|artifacts?|artefacts?)$|验证|证据|検証""",
    Section.CONDITIONS: "^conditions?$|environment|^env$|^setup$|context|constraint|background|^addresses$",
    Section.PROGRESS: "^(progress|check)$",
    Section.RESULT: """progress|done|did|completed?|finished|so far|accomplish(ed|ment)|change[sd]?|implemented|shipped
        |delivered|landed|built|fixed|result|outcome|finding|found|observ(ed|ation)|measure(d|ment)|status|state
        |snapshot|where .*(stand|are|am|left off|stopped)|^stopped at|^(fixes|added|deliverable)|(re)?solved$|in place
        |what exists|^verified now|current position|what (works|(just )?happened)
        |^(have|work|works|working|summary|tl dr)$|(last|this) session|latest work|stopping point|last action
        |what('s| is)? work(ed|ing)|commits|recent|achieve(d|ment)|進度|狀態|현재|(session|work|executive) summary|进展
        |进度|完成|状态|进行|改动|進捗|完了|現状|状態|완료|요약|estado|completado|erledigt|aktueller stand""",
}
# Words of spaced scripts match whole, or with a plural ending.
_PATTERNS = {
    section: re.compile(rf"(?<![a-z])(?:{''.join(map(str.strip, names.splitlines()))})s?(?![a-z])")
    for section, names in _NAMES.items()
}
_REMARK = re.compile(r"\([^()]*\)|（[^（）]*）")
# "Step 2" numbers an entry of some list, and announces nothing.
_WORD = re.compile(r"(?:step|task|feature|job)[ -]\d+|[^\W\d_]+(?:'[a-z]+)?")
_MOST_WORDS = 8
_QUALIFIERS = word_set(
    "step~ action~ work task~ item~ issue~ information current what what's is was i we the my our up on"
)


@lru_cache(maxsize=1024)
def section_named(name: str) -> Section | None:
    plain = _plain(name)
    return next((section for section, pattern in _PATTERNS.items() if pattern.search(plain)), None)


def only_names_a_part(label: str) -> bool:
    """Whether a label goes without saying, as "Next step" does and "Open pull requests" does not."""
    section = section_named(label)
    return not section or _QUALIFIERS.issuperset(_PATTERNS[section].sub(" ", _plain(label)).split())


def _plain(name: str) -> str:
    words = _WORD.findall(_REMARK.sub("", name).casefold().replace("’", "'").replace("n't", " not"))
    return " ".join(words[:_MOST_WORDS])
