"""Words of like meaning. The model learns what each class signifies, so one example speaks for all its words."""

from passdown_domain.rubric.reading.tokens import word_set

_WORDS = {
    "NEGATION": "not no never nothing none nobody neither nor nowhere without nope zero hardly barely zilch",
    "TRYING": """try~ attempt~ retry~ experiment~ approach~ tries effort~ stab workaround~ remedy~ cure~ help~ luck
        avail""",
    "UNDOING": """revert~ undid undone abandon~ scrap~ discard~ binned dropped rolled backed threw thrown reject~
        pivoted falsified ruled exhausted wasted""",
    "FAILING": """fail~ failure~ broke broken break~ crash~ worse useless fruitless unsuccessful backfired died dead
        wrong stuck stall~ hang~ hung refused denied mangled corrupted garbage inconclusive unanswered mistake slower
        deadlocked choked vain bust unworkable irrelevant""",
    "TROUBLE": """fail~ broke broken crash~ worse worsen~ regress~ stall~ hang~ hung refuse~ denied corrupt~ garble~
        mistake~ slower oom killed segfault~ panic~ error~ timeout~ timed exceeded blew blows lost overwrote overwritten
        wiped clobbered unstable unreliable flaky noisy incompatible unsupported blocked blocks rejected reverted dead
        diverged nan plateaued overfit~ leak~ froze despite incident accidentally mistakenly misread abort~ throttled
        truncated invalid unusable poor bad badly hurt degraded botched unreachable wrong""",
    "SAMENESS": "same still unchanged identical persist~ stayed remained either anyway again equally difference effect",
    "CONTRAST": "but though although however yet only just merely instead even despite",
    "EARLIER": "first initially originally earlier previous previously already prior beforehand",
    "HEDGING": """may might maybe perhaps possibly possible probably probable prob presumably likely plausible
        plausibly apparently suspect~ suspicion guess~ hunch theory hypothesis conjecture speculation think believe
        belief bet seem~ appear~ suggests suggestive hints unconfirmed unverified untested unproven reckon assume
        wonder candidate supposition explanation""",
    "CERTAINTY": """definitely certainly certain obviously obvious undoubtedly unquestionably indisputably
        conclusively clearly plainly doubt guarantee~ fact proves proven established surely absolutely""",
    "CAUSE": "cause~ culprit reason blame responsible because",
    "CHECKED": """checked tested measured verified compared looked profiled examined reproduced confirmed observed
        analysed""",
    "NECESSITY": "need~ must should ought require~ please kindly pls worth recommend~ recommendation suggest propose",
    "ONWARD": "next then remain~ left outstanding todo follow following last rest remainder pending",
    "ANYONE": "someone somebody anyone anybody whoever you",
    "CONDITION": "if when once until whether unless",
    "SUCCESS": """progress success succeed~ win advance criterion milestone count~ enough good improvement bar signal
        sign forward track""",
    "SHOWING": "confirm~ settle~ tell~ mean~ show~ prove~ explain~ justify~ support~ decide~ answer~ narrow~ verify~",
    "EXPECTING": "expect~ want~ hope~ aim~ would should",
    "BOUND": "under below above over within fewer less least most exactly more",
    "ENDED": """done finished finish finishes complete completes completed closed close closing closes resolved solved
        settled met reached achieved sorted answered qed ship wraps""",
    "MOOT": "obsolete moot superseded pointless cancelled canceled retired withdrawn redundant unnecessary longer",
    "PASSING": "pass~ green clean cleanly works match~ agree~ intact correctly succeeds",
    "AIM": "goal objective aim purpose task mission target intent question job point",
    "LACKING": """missing lack~ blocked blocker waiting awaiting unavailable expired locked unable access permission~
        rights credential~ login empty illegible""",
    "UNFINISHED": """yet pending awaiting waiting placeholder~ stub~ unimplemented incomplete unfinished unresolved
        unknown unclear unverified untested unrun tricky flaky issue~ problem~ bug~ limitation~ gap~ debt deferred""",
    "VAGUENESS": """something stuff thing~ whatever whichever somehow various several some bunch lots loads
        appropriate relevant usual etc further bit sometime generally""",
    "FEELING": "feel~ seem~ better nicer happier happy satisfied fine ok okay smoother snappy",
    "DABBLING": "poke~ play~ tinker~ fiddle~ mess~ dig~ explore~ mull~ ponder~ continue keep carry improve refine",
    "EVERYTHING": "everything every all everywhere forever indefinitely entire whole always perfect endlessly",
    "LATER": "tomorrow tonight soon shortly later eta plan planning intend going gonna will",
    "PRAISE": "great nice excellent thanks thank love lovely wonderful brilliant awesome thorough kudos impressive",
    "KEEPING": "remember recall forget saved save kept share trust memory head omitted lost faith",
}
CLASSES = {name: word_set(words) for name, words in _WORDS.items()}
CLASSES_OF = {word: [name for name in CLASSES if word in CLASSES[name]] for words in CLASSES.values() for word in words}
