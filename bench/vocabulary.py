"""The words and sentence shapes that the benchmarks' facts are made of."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


NOUNS = _words("""
    account adapter album alert archive asset audit avatar backlog backup badge balance banner
    barcode basket beacon billing blueprint booking bracket broker browser bucket budget buffer
    bundle cache calendar camera campaign capture carrier catalog channel chart checkout chunk
    client cluster column comment compiler console consumer contract cookie counter coupon crawler
    cursor customer daemon dashboard dataset deadline decoder deposit device dialog digest discount
    dispatcher document domain draft driver editor email encoder endpoint engine event export feed
    filter firmware fixture folder font forecast form fragment gadget gateway graph grid handler
    header heartbeat histogram hook image incident indexer installer invitation invoice journal
    kernel label layout lease ledger licence listener locale lock logger machine manifest map meter
    metric mirror module monitor notebook offset order outage package packet page parcel parser
    partition payload payment payroll pipeline planner player plugin pool portal poster preview
    printer probe profile question queue quota ranking receipt recipe refund region release reminder
    renderer replica report resolver review rollout router runner satellite scanner scheduler schema
    selector sensor shard shipment sidebar signup sitemap snapshot socket spinner stream supplier
    survey table template tenant theme thread thumbnail ticket timeline timer toolbar topic tracker
    trigger tunnel upload validator vendor video volume voucher wallet warehouse webhook widget
    worker workflow
""")
VERBS = _words("""
    accept append apply approve archive attach batch block build cancel check clear clone close
    collect compact compare compress convert copy count create decode defer delete detach disable
    drain drop emit encode expand expire fetch flatten flush format freeze group hash hide import
    inspect join limit link load lock merge migrate mock mount notify open pack parse patch pause
    pin poll prune publish purge read rebuild refresh reject reload rename render replay reset
    resize resolve restart restore retry revert rotate sample save scan seed send sign skip sort
    split stage submit swap sync throttle trace trim unpack update validate verify warm watch wrap
""")
ADJECTIVES = _words("""
    abandoned anonymous broken cached cold concurrent corrupt daily default deleted duplicate empty
    expired external failed flaky foreign frozen generated hidden hourly idle inactive incoming
    internal invalid large late legacy local locked malformed manual missing mobile monthly nested
    nightly offline optional orphaned outgoing oversized partial pending primary private public raw
    regional remote scheduled secondary shared slow stale temporary unread unsigned unused weekly
""")
TOOLS = _words("""
    Airflow Ansible Babel Bazel Caddy Cargo Celery ClickHouse CMake Cypress Django Docker DuckDB
    Envoy esbuild ESLint FastAPI Flask Flutter Gradle Grafana GraphQL gRPC HAProxy Helm Jenkins Jest
    Kafka Kotlin Kubernetes Maven Memcached MongoDB MySQL nginx Node NumPy pandas Playwright pnpm
    Poetry Postgres Prisma Prometheus Puppet pytest RabbitMQ Rails React Redis Ruff Rust Sentry
    Spark SQLite Svelte Swift Tailwind Terraform TypeScript Varnish Vite Vue Webpack Yarn Zookeeper
""")
PEOPLE = _words("""
    Aiko Amara Anders Bao Carmen Chidi Dagny Dmitri Elif Emeka Farah Goran Hana Ines Jamal Kavya
    Lars Leila Mateo Mei Nadia Noor Olek Priya Quentin Rosa Sanjay Sofia Tariq Uma Wanjiru Yusuf
""")
PLACES = _words("staging production CI macOS Windows Alpine Android Safari Firefox arm64 Debian")
DAYS = _words("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
UNITS = _words("ms seconds minutes hours days")
SUFFIXES = _words("py ts tsx go rs java rb sql yaml toml sh kt")
SYLLABLES = tuple(
    start + end
    for start in _words("b br c d dr f g gl h j k l m n p pl qu r s sk st t tr v w z")
    for end in _words("a e i o u an el ix or us ar en")
)
AGENTS = _words("claude-code codex cursor gemini")
TAGS = _words("api build ci config data db deploy docs infra ops perf security style tests ui")

# A statement, and a question that it answers. A digit tells two words of one kind apart.
SHAPES = (
    ("{name} {noun} runs on port {number} in {place}", "which port does {name} {noun} use?"),
    ("Use {tool} {version} for the {name} {noun}", "what version of {tool} does {name} need?"),
    ("{person} owns {path} and the {noun} {noun2}", "who looks after the {noun} {noun2}?"),
    ("Never {verb} {adjective} {noun}s from {name}", "may I {verb} {noun}s that {name} has?"),
    ("{function} returns null for {adjective} {noun}s", "why is the result of {function} empty?"),
    ("Set {variable}={number} to {verb} the {noun}", "how do I {verb} the {noun}?"),
    ("The {noun} {noun2} times out after {number} {unit}", "how long may the {noun} {noun2} take?"),
    (
        "Run `{name} {verb} {flag}` before you {verb2} {noun}s",
        "what to do before I {verb2} {noun}s",
    ),
    ("Commit {commit} broke {adjective} {noun}s on {place}", "when did {noun}s break on {place}?"),
    ("We moved {name} {noun}s from {tool} to {tool2}", "where does {name} keep its {noun}s now?"),
    ("{path} must {verb} each {noun} only once", "can a {noun} {verb} twice in {path}?"),
    ("{name} ships every {day} at {clock}", "when is {name} released?"),
    ("Column {column} can be {adjective} in {name}", "what values can {column} have?"),
    ("{person} prefers {tool} for {adjective} {noun}s", "what does {person} like for {noun}s?"),
    ("test_{column} is flaky under {tool} {version}", "why does test_{column} fail at random?"),
    ("{name} allows {number} {noun}s per {noun2}", "what is the limit on {noun}s in {name}?"),
    ("POST /v2/{noun}s/{verb} needs a {column} field", "what does the {noun} {verb} API require?"),
    ("{function} leaks a {noun} when {name} is {adjective}", "memory leak in {name}"),
    ("Pass {flag} to {tool} on {place}", "which option does {tool} need on {place}?"),
    ("{adjective} {noun}s live in {path}", "where are the {adjective} {noun}s defined?"),
)
REMARKS = (
    ", because {name} cannot {verb} {adjective} {noun}s",
    "; see {path}",
    ", or {function} will {verb} the wrong {noun}",
    " (agreed with {person} in #{number})",
    " until {name} {version} is out",
    ". Otherwise {tool} may {verb} {adjective} {noun}s",
    ", unless {variable} is set",
    ". Ask {person} before you {verb} the {name} {noun}",
    " since {commit}",
    "; the {adjective} {noun} took {number} {unit}",
    ", so {verb} the {noun} with {flag} first",
    ". This also affects {name} and {name2}",
    ", which keeps {column} {adjective}",
    " while {name} has to {verb} its {noun}s",
)
