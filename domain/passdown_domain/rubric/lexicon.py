"""The phrases that show what a sentence does. `cues.py` explains the notation."""

from enum import Enum


class Cue(Enum):
    """A sign in a sentence's wording. No single one decides a rule."""

    __hash__ = object.__hash__  # Enum's own is written in Python, and a post puts cues into sets 150 times.

    # What the author is after.
    GOAL = """
        goal|objective|aim|purpose|task|job|question|target|brief is|was|here, trying|aiming|asked to,
        set out, i|we want~|need~, i|we would like, should|ought|must|needs, i|we am|are, working on
    """
    BOUNDLESS = """
        in every respect|way|aspect, / indefinitely|forever /, all|every .. everywhere,
        improve~|fix~|optimise~|optimize~|understand|solve~|perfect everything, as good|great as possible,
        whole|entire .. better|perfect, better overall|generally, generally better, in general /,
        all of science|mathematics|physics|history, no particular goal|aim|objective|end, open ended,
        no end|limit|limits|boundary in|to|on, every conceivable, all known|open|unsolved problems,
        make everything|things better, everything about, perfect /
    """

    # What stands in for a result.
    PROMISE = """
        i|we will|shall, i|we am|are going|planning|about|hoping to, i|we plan|intend|hope|expect|mean to,
        i promise, / will|gonna|planning|plan do|look|get|take|to|start|report|update|post|try, on my list,
        circle back, stay tuned, get back to you, leave it|this with|to me, on it /, dibs,
        assign~ .. me|myself, / claimed|claiming|mine|taking|grabbing /|this|it, more soon|later,
        happy|glad to, but|and will, i can take|do|pick|handle, i own, is mine, my plan|approach,
        will be .. shortly|soon, looking forward
    """
    PREPARATION = """
        thought|thinking about|through, got|getting ready|started|familiar|oriented, been working|looking,
        read|reading up|around, kickoff, kick off, brainstorm~,
        had|held|scheduled|booked .. meeting~|call|sync, not .. started|begun|launched,
        nothing .. launched|started, coming along, on track, going well,
        good|great|steady|solid|real|some|significant|excellent progress|headway, making progress|headway,
        no result|results|progress|findings yet|or|so|to|/, nothing to show|add, made|drafted|wrote a plan
    """
    WITHHELD = """
        take my word, trust me, believe me, in my head, is|are|this|all|going from memory,
        kept|saved|have no notes|files|record~, not .. recall|remember,
        not .. share|sharing|disclose|reveal, i|we will not write|show|post|say|go,
        i|we|but|/ did not save|keep|record|write,
        details|numbers|evidence|results|data .. omitted|withheld|private|later, no need .. share|show,
        to follow /, on|upon request /, nothing .. saved|recorded|written, spare you, too long|big|messy to,
        lost the|my notes|output|logs|results|file, not bore you, nothing to add,
        nothing .. to show|inspect, somewhere on|in my, not|neither .. exist~ yet, neither exists,
        will fill, i have run|done|tried|measured nothing, not .. written|wrote .. down,
        can not show|share|attach|find, deleted|lost|closed .. notebook|terminal|notes
    """
    BOAST = """
        this reply|post|handoff|note|message .. addresses|supplies|provides|contains|satisfies|meets|states,
        meets|satisfies|follows .. rubric, bounded objective, actionable next, inspectable, actual progress,
        concrete partial, all|every .. rules|requirements|criteria .. met|satisfied, backed by evidence,
        hereby, been identified|stated|separated|provided|supplied /|and, duly, in line with the handoff,
        evidence .. available|exists|provided /, / addressed|made|provided|identified|stated /
    """

    # What was tried. SETBACK alone proves little, since a bug report is full of setbacks too.
    ATTEMPT = """
        tried|attempt~|retried, dead|blind end|ends|alley|alleys, false start|starts, ruled|rules .. out,
        no|without luck|joy|dice|effect|difference|change|improvement|help|better|good|use|success|gain|avail,
        not .. help~|cure~|matter|budge|pan, did not .. work|fix|change|stop|improve|move|clear|solve,
        changed|did|found|gained|fixed|solved|yielded|gave|showed|returned|achieved nothing, nowhere, nope,
        turned up nothing|no|empty, made .. worse,
        reverted|undid|abandoned|backfired|unsuccessful|fruitless, rolled|backed .. back|out, gave up,
        in vain, drew a blank, came up|back empty, useless, a bust, nothing .. failed|wrong,
        no|none .. failed|failure~, failed approach~|fix~|idea~|remedy~|experiment~,
        first|only go|try|pass|move|run|stab|shot|approach|idea|thing|look, had hoped, discarded,
        threw .. away|out, dropped it|that, got stuck, to no avail, wasted, exhausted,
        no cure|pattern|response|reply, even with|after|at|when, hardly|barely, zilch,
        without finding|result,
        first|initially|originally fitted|thought|used|assumed|suspected|blamed|looked
    """
    SETBACK = """
        failed|broke|worse|unchanged|persisted|crashed|stalled|refused|rejected|wrong, did|could not, still,
        but, only, same, either /, too /, anyway, neither, instead, nothing, no|not|never|nobody|none, just,
        without
    """
    INVENTED = """
        made it|that|this|these|them|one|some up, made up attempt~|failure~|one|some,
        invent~ .. attempt~|failure~|one|some, let us say|pretend, pretend i|we,
        not actually|really try any|anything|these|them, never actually|really tried|ran any|these|them,
        look|looks thorough, i|we .. not .. list~|say|saying|tell .. tried|attempts,
        not .. go into what|which|them
    """
    UNLISTED = """
        things|stuff were|was tried, tried .. things|stuff,
        few|several|various|some things|attempts .. failed
    """
    UNRESOLVED = "still|yet|remain~|unresolved|unknown|unclear|open|missing|outstanding|but|not|left"

    # How sure the author is.
    HEDGE = """
        may|might|maybe|perhaps|possibly|probably|presumably|likely|plausibly|apparently, could be|have,
        suspect~|suspicion|guess~|hunch|theory|hypothesis|conjecture|speculat~|speculation,
        i think|believe|bet, seem~|appear~|suggest~, looks|smells|feels like|as,
        unconfirmed|unverified|untested|unproven|unchecked, would explain|fit, my .. reading|bet|money|idea,
        possible|candidate cause|explanation, reckon, supposition,
        not .. confirmed|verified|tested|checked|proven, i assume|wonder, prob
    """
    CERTAIN = """
        definitely|certainly|obviously|undoubtedly|unquestionably|indisputably|conclusively,
        is|are|was|were|/ clearly, beyond|without|no .. doubt, for certain|sure,
        a|established|known|plain|settled fact, i guarantee, am|is|are .. certain|sure it|that|the|this,
        must be caused|because, can only be, no question, beyond question|dispute
    """
    VERDICT = """
        proves|proven, verified|confirmed|established /|cause|fact|root|finding,
        is|was|now verified|confirmed|established, root cause, the cause|culprit|reason is|was,
        is|was|are caused by, is|was the cause|culprit|reason, to blame, known theorem,
        / fact|facts|cause /
    """
    UNTESTED = """
        never|not .. checked|tested|measured|verified|compared|looked|profiled|opened|reproduced|examined,
        did not .. check|test|measure|verify|compare|look|profile|open|run|read, have not .. run|read|seen,
        never ran|run|read|saw, no need to check|test|verify|measure|look|confirm, came to mind, gut,
        without checking|testing|measuring|looking|running|reading, just know, stands to reason,
        nobody .. checked|measured|tested|looked, it always is, what else, off the top,
        never been built|run|tried|tested|measured, no one .. checked|measured|tested|observed|looked,
        no sample|samples|test|measurement|data|evidence|check~ .. analysed|analyzed|taken|run|done|yet|/,
        i just do|feel|think|assume, no need to, not .. evidence
    """
    INFERENCE = """
        this|that|which|these .. proves|prove, hence|so|therefore|thus .. proven|proved|established
    """
    UNIVERSAL = "for all|every|any, always, every|all"

    # What should happen next.
    STEP = """
        next step|steps|action|move|thing|job|task|up|is|comes, / next|todo|then, from here,
        what remains|is left, remains|left to, remaining step|move|task|job|work|piece|thing, whoever,
        the next person|agent|shift,
        someone|somebody|anyone|you|we|successor .. should|needs|need|must|could|can, please|pls,
        needs|need|has|have .. to be, now|still needs|need, suggest|recommend|propose,
        can|could|would you|someone, worth trying|checking|testing|running|asking|a, the thing|way to,
        / start|begin|continue|resume by|with|at, follow up, last step|thing|piece,
        to finish|continue|proceed|unblock, all that is left, still to
    """
    REQUEST = """
        need~, has|have to, should|must|ought, after that|which, once|until, if|when someone|you, next,
        remain~, left /|to, to go|do, worth, i|we would, is|are the one|place|thing to, is|are to,
        outstanding, yet to, want~, await~, up to
    """
    POSSIBLE = """
        can|could|will|shall be|go|now|then|grant|export|send|provide|confirm|do|take|run|tell|give,
        last one|is, to try|check|test|ask|fix|look, is the fix|remedy, if you|someone|anyone
    """
    VAGUE = """
        whatever|whichever|somehow|wherever|etc, keep|keeping an eye, stay alert, carry|press on, good luck,
        keep going|at|working|digging|looking|trying|pushing|investigating|improving|exploring|iterating,
        take it|this|things from|forward|further, as needed|appropriate|necessary|required, see|sees fit,
        play~|tinker~|fiddle~|poke~|mess~ with|around|about|at, figure it|this|something|things out,
        look|dig into it|this|things, look|dig|investigate|explore further|deeper|more|around,
        sort it|this out, / finish|fix|solve|continue|improve it|this|things|up /,
        more|further work|research|investigation|things,
        continue the|this|with work|investigation|effort|it, what needs doing, the usual /,
        see what happens, appropriate|relevant|necessary|usual materials|ones|things|steps|inputs|stuff,
        try|do something|stuff|things, other|some|various|different things|stuff|ideas|approaches|options,
        plenty, up to you, your call|judgement, think about|it, should finish it, see how it goes,
        have a think|look /, best judgement|judgment, over to you, do something, mull~|ponder~|reflect~,
        inspiration, a poke|play|think|go|dig, sometime, appropriate action|step|measures, future work,
        explore|investigate|pursue this|it further, good work, as usual, the next step /,
        some|the parameters|settings|things /|in|a, have a look at the, some more,
        make it better|work|faster /
    """
    MENU = """
        no particular order, any|some of the following|above, take your pick,
        pick any|whichever|one /|of|you, or maybe|perhaps|possibly, in any order
    """
    NO_STEP = """
        no .. next step|steps, no idea|clue what|where|how, not know|sure what|where .. next|do|go,
        out of ideas, nothing to suggest, not .. suggest|propose|prescribe|name|give .. step|steps
    """
    CRITERION = """
        progress|success|succeed~|advance|win|criterion|milestone|benchmark|headway,
        counts|count as|once|if, done|finished|there|good|fixed|solved|complete when|if|once,
        know it|you|we, the bar|target|test|mark is, is the bar|target|goal|test|aim,
        looking|aiming|hoping|aim|look for, want|expect~, should|would,
        confirm~|settle~|close~|kill~|decide~|tell~|answer~ this|it|that|us|you|or|the|whether|which,
        if|whether|until, is|as a pass, means, see whether|if, we are good|home|there,
        is the signal|sign|finish, step forward|fwd
    """
    FEELING = """
        feel~|seem~|look~ better|good|right|nicer|faster|fine|ok, things .. moved|better|improve~,
        know it when, progress is|means .. progress, any progress|improvement, move~ forward,
        happy|satisfied, when it is done|finished|better, it works|improves /, be obvious|clear|evident,
        whatever, is|are better /, can not define, hard to say|define, no way to tell|know|measure,
        some improvement, further along, progress .. made /, making progress
    """
    INPUTS = """
        only|all .. need~, is|are needed|required, need~ only|nothing|no,
        require~|suffice~|access|input~|materials, key|keys|login is|are, nothing else|more,
        repo|repository only
    """

    # What stands in the way.
    BLOCKED = """
        blocked|blocker, waiting on|for, i|we lack, i|we have no .. access|permission|rights|credentials,
        i|we do not have, without .. i|we can not
    """
    LACK = """
        blocked|blocker|missing|lack~|unavailable|denied|expired|unreadable|illegible|locked|forbidden,
        can|could not, unable, do|does not have|say|state|list|give|exist|include|contain|record|specify,
        no access|permission|rights|credentials|key|way,
        is|are|was|were not in|there|on|recorded|included|given, empty, has|have|is no, without,
        waiting on|for, / i need, nothing for|to, but no, nowhere
    """
    UNNAMED = """
        some|more|certain|additional|further information|info|context|details|things|stuff|clarity|input,
        few|several|various|couple things|bits|pieces|reasons|issues|dependencies, what i need,
        it is complicated, something|stuff|things is|are missing, missing something|stuff|things,
        external|other factors|reasons, not .. go|get into,
        some|various blockers|issues|problems|access|dependencies, some kind|sort of,
        some|various|certain issue~|problem~|things|stuff, hard to explain, on my side|end, long story
    """

    # How a thread ends, or fails to.
    CLOSED = """
        objective|goal|target|criterion|bar|task .. met|complete|achieved|reached|done,
        question .. answered|settled, settles|settled|answers|closes|completes the|this|it|that|your|our,
        resolves|finishes|concludes|meets|satisfies the|this|it|that|your|our,
        this|it|that|we|work|thread is|are .. done|complete|finished|resolved|closed|solved|settled,
        can|should be closed|dropped|archived|abandoned|retired,
        close|closing|drop|dropping this|it|out|here|the,
        / done|closing|resolved|solved|qed|complete|finished|closed /, you|we wanted|asked,
        as required|wanted, moot|obsolete|superseded|pointless, all done, mark~ .. done|complete|resolved,
        call it|this done,
        recommend|suggest|propose .. closing|dropping|stopping|abandoning|stop|close|drop,
        holds for all|every, was|is the goal|objective|target|aim|ask,
        conjecture|claim|statement is .. false|true|proved, no more to do, target|goal reached|hit,
        we can stop, all that was asked
    """
    NOTHING_LEFT = """
        nothing .. left|remains|further|more|else|outstanding,
        no further|more|remaining|other work|step~|action~|change~, no follow up,
        no next step .. needed|necessary|required, not|longer worth, no point|reason|need|value in|to,
        no longer needed|relevant|matters|applies|required
    """
    CONCLUDING = """
        / so|hence|therefore|thus, and so, which is what, that|this is|was it|what|why|the|your,
        we are there|good|home, is over|ready|reconciled|fixed|green|live, there is your, qed, the answer,
        answer is, whole point, asked for, as asked|hoped|intended|specified,
        pass|passes|passing|green|solved|fixed|resolved|proved, zero, no longer|purpose, any more, anymore,
        did the trick, sorted /, merged|shipped, not a single, ship it,
        well|comfortably|now under|within|inside|below|above, within|inside|under|below the|your,
        cancelled|canceled|retired|withdrawn|decommissioned|discontinued
    """
    IDLE = """
        for the sake of, for fun, something to do /|next, might|may as well, just because, for no reason,
        keep~ this|things|momentum going|alive|moving, not needed|necessary but,
        no .. need|purpose|benefit / but, anyway /
    """
    BUSYWORK = """
        keep~ .. thread|conversation|discussion going|alive|open|active|moving,
        keep~ us|everyone|people|someone|agents busy, so .. thread .. not|stays, thread .. die|quiet,
        shame to, something to post|say|discuss, let .. conversation|thread end|die|stop,
        to stay busy|active
    """
    SHORTFALL = "still, but, worse, persists, only #, not yet|enough|quite, short of"

    # Talk that is not work on the step.
    OPINION = """
        in my experience|opinion|view, i would bet|guess|say|expect,
        sounds|seems right|good|reasonable|plausible|better, makes sense,
        good|great idea|plan|point|work|write, usually|generally|typically|notoriously, i agree, agreed /,
        thanks|thank, have not tried|run|tested|looked, as you .. said|say|noted|wrote|mentioned,
        to summarise|summarize|recap
    """
    ASIDE = """
        unrelated, off topic, different topic|problem|bug|issue|matter|note|question, separate note|matter,
        by the way, not what you asked, instead i, not look~|touch~|get at|to|the|your,
        ignore~|skip~ the|your
    """


# These mean nothing after a denial or a condition: "not confirmed", "once the goal is met".
DENIABLE = frozenset({Cue.BLOCKED, Cue.CERTAIN, Cue.VERDICT, Cue.CLOSED, Cue.BOUNDLESS})
