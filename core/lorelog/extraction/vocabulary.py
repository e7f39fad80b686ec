"""Classes of English words, as the patterns that cues are written in. All match lower case."""


def one_of(words: str) -> str:
    """White space separates the alternatives, and `_` is a space within one."""
    return "(?:" + "|".join(words.split()).replace("_", r"\s") + ")"


WORD = r"[\w+#/'&.-]+"
DONT = r"(?:don'?t|do\snot)"
ALWAYS = r"al+w(?:ays|asy|yas|ys)"
OUR = one_of("my our the_team'?s")
_REALLY = one_of("""
    really much strongly personally just also do definitely actually honestly absolutely still kinda
    generally usually always mostly mainly basically pretty fairly very totally completely quite
""")
I_DO = rf"i(?:\s{_REALLY}){{0,2}}"
I_AM = rf"(?:i'?m|i\sam)(?:\s{_REALLY}){{0,2}}"
LIKE = one_of(f"""
    like love hate dislike detest loathe despise can(?:'?|no)t_stand {DONT}_(?:like|care_for)
    appreciate_it(?=_when)
""")

JOB = one_of("""
    engineer eng dev developer programmer coder architect designer scientist analyst researcher lead
    manager pm em tpm cto ceo cio ciso vp director head founder co-?founder owner maintainer sre dba
    sysadmin administrator devops tester qa student postdoc professor lecturer teacher instructor
    intern junior beginner newbie novice noob hobbyist freelancer contractor consultant writer
    reviewer approver specialist expert officer [a-z]{3,}(?:ician|ogist|icist|mist|alist) accountant
    lawyer nurse doctor librarian artist candidate grad undergrad person guy contact champion editor
    scrum_master committer contributor advocate coordinator strategist marketer recruiter auditor
    pentester speaker apprentice swe learner thinker
""")
A_JOB = rf"(?:(?!(?:bit|little|lot|to|with|for|about|from|who|that)\b){WORD}\s){{0,4}}?{JOB}s?"
RELATION = one_of(f"""
    {JOB} boss teammate colleague co-?worker partner mentor mentee advisor supervisor direct_report
    skip.level pi counterpart stakeholder
""")
# Names are as often typed in lower case, so a name is a word that is known to be nothing else.
_NOT_A_NAME = one_of("""
    i it he she they we you who what which that this there here the an? my our your his her their
    its and or but so also still now then just only always never usually every(?:one|body)
    some(?:one|body) anyone nobody one each me us him them is are was has wants? needs? said says
    asked thinks told on in at to for from with about out off away not keeps? will would can please
    [a-z]{3,}ing root users? admin ci git(?:hub|lab)? bot nginx docker terraform redis postgres
    react kubernetes k8s helm systemd jenkins stripe dependabot renovate claude codex cursor copilot
    lambda cloudflare aws kafka celery vercel django rails spring next node apache linux windows
    gemini python rust java eslint prettier code parent child caller client server service worker
    thread component class function module script app api backend frontend store cache pr pull main
""")
NAME = rf"(?!{_NOT_A_NAME}\b)@?[^\W\d_]+(?:['-][^\W\d_]{{2,}})?"
PERSON = rf"(?:dr\.?\s|prof\.?\s)?{NAME}(?:\s(?:and\s)?{NAME})?"
PERSON += rf"(?:\s(?:from|on|in)\s(?:the\s)?{WORD}(?:\steam)?)?"
PEOPLE_DO = one_of(r"""
    reviews approves signs_off looks?_after is_in_charge is_the_one_who heads(?:_up)? oversees owns
    leads_(?!to)\w+ reports_to_me works_(?:on_the|in|for) has_(?:the_)?final_say maintains?
    (?:has_to|must|needs_to)_(?:approve|review|sign_off)_(?:on_)?(?:all|any|every)\w*
    is_(?:responsible_for|the_go-to|the_(?:one|person)_to_ask) knows_(?:the|everything)
""")

# What an agent is told to do in any task, as opposed to what a program is told to do.
WORK = one_of("""
    add amend answer apologi[sz]e ask assume avoid bump check cite commit confirm delete deploy
    document edit explain follow force.push format give guess hard.?code include indent install keep
    leave let print read skip start stop store suppress swallow disable log update upgrade lint
    make_up mention merge mock modify name open paste pin prefer prefix push put rebase refactor
    reformat release reply respond review rewrite run ship squash stick suggest summari[sz]e tag
    talk tell test touch use wrap write
""")
COMMAND = one_of(f"""
    {WORK} apply be build call change clean comment convert create debug default describe do draft
    drop end export figure find finish fix flag generate get go have help implement lean link list
    look make migrate move pick ping point port pull remove rename replace say send set show sort
    speak spell split switch take treat try verify wait walk warn work
""")
# What programs do, and what befalls people: neither is a rule or a habit.
_NO_PRACTICE = one_of("""
    return throw raise render display redirect retry fail crash hang time_out get see seen saw hear
    heard forget forgot remember know knew think thought understand understood wonder mind end_up
    run_into hit have_to mess mix confuse lose struggle receive notice had been was got did made
    said told meant wrote ran found took gave sure true false null empty the an? on off in at again
    ever once before seem manage_to feel find happen reach fire exit would[a-z]* could[a-z]* am need
    want agree expect run_out mean believe guess_(?=the|so|it|that) suspect come
""")
_INFLECTED = r"[a-z]*(?:[^e\W]ed|[a-z]{2}[^r\W]ing|[^su\W]s)\b"
VERB = rf"(?!{_NO_PRACTICE}\b)(?!{_INFLECTED})[a-z][a-z-]+\b"
# The start of an object that is a kind of thing, and not one thing in the task at hand.
_ONE_THING = one_of("""
    the this that these those it them your how what where option both (?:not_)?to_(?:know|ask|say)
    when we one(?!-) you(?!_\\w) if
""")
A_KIND = rf"(?!{_ONE_THING}\b){WORD}"

OFTEN = one_of(f"""
    {ALWAYS} usual+y normally typically generally mostly mainly primarily often rarely seldom
    routinely regularly habitually exclusively tend_to almost_always almost_never only_ever
    pretty_much_always try_to_always
""")
_DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun|week)day"
REGULARLY = one_of(f"""
    (?:every|each)_(?:other_|single_)?(?:morning|evening|night|day|week|month|year|sprint|{_DAY})
    (?:every|each)_(?:commit|push|pr|diff|release|deploy|merge) {_DAY}s weekends mornings evenings
    nights daily weekly first_thing religiously out_of_habit (?:once|twice)_a_(?:day|week|month)
    for_(?:everything|every_project) all_day before_(?:i_)?(?:push|commit|merg)[a-z]*
""")
HENCEFORTH = one_of("""
    from_now_on from_here_on(?:_out)? (?:going|moving)_forwards?(?!_with) henceforth in_general
    in_(?:the_)?future for_future_(?:reference|sessions|work) as_a_(?:general_|standing_)?rule
    (?:general|standing|house|hard|golden|ground|team|my)_(?:rule|preference|instruction|policy)
    (?:in|for|across)_(?:all|any|every)(?:_of)?(?:_my|_our)?(?:_[a-z]+)?_(?:project|repo|session)s?
    rule_of_thumb (?:anything|everything|every_[a-z]+|all_[a-z]+|any_[a-z]+)_you_(?:write|produce)
""")
LASTING = one_of(f"""
    {HENCEFORTH} ever {ALWAYS} no_matter no_exceptions under_any_circumstances anywhere every_time
    without_(?:asking|checking_with|telling|my|confirming) unless_i (?:when|where)ever_possible
    not_later in_(?:my|our)_(?:[a-z]+_)?(?:code|projects|repos)
    in_(?:this|our)_(?:repo|repository|codebase|project)
""")
# How an agent works and talks, in any task.
MANNER = one_of("""
    answers replies explanations summaries your_(?:responses|messages) emojis? commit_messages
    pr_(?:descriptions|titles) em.?dashes (?:british|american|uk|us)_(?:english|spelling) preambles?
    apologi[sz](?:e|ing) pleasantries flattery conventional_commits co-authored-by my_commits
""")
