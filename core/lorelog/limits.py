"""The bounds on size, count and time that are shared or that users see. Names carry the unit."""

KIB = 1024
MIB = 1024 * KIB

# Entries
MAX_TEXT_BYTES = 256 * KIB
MAX_TAGS = 64
MAX_LABEL_CHARS = 256  # a tag, namespace, agent, repository or session
MAX_KEY_CHARS = 1_024
MAX_METADATA_BYTES = 64 * KIB
MAX_METADATA_DEPTH = 16
MAX_FILTERED_KEYS = 256  # of the metadata, in one filter
MAX_PATHS = 64  # given with an entry; as many again are looked for in its text
MAX_PATH_CHARS = 512
MAX_REASON_TO_RETIRE_CHARS = 2_000
MAX_REPLACED = 100  # by one entry
MAX_QUERY_CHARS = 64 * KIB
MIN_ID_PREFIX_CHARS = 4
MIN_NAMESPACED_ID_CHARS = 8  # to name an entry in a namespace that the call does not name
MAX_TEAMMATES_ENTRIES_FORGOTTEN = 10  # in one call, by someone who is no admin
CLOCK_SKEW_SECONDS = 24 * 3600  # An entry dated further ahead than this has a wrong date.
AWAITED_ENTRY_CHARS = 300_000  # that a recall embeds first; room for the longest entry
MAX_RELATED = 3  # that a new entry may repeat or outdate
MAX_SEARCHED_COMMITS = 2_000  # the latest, for files that have been deleted or renamed
UNUSED_DAYS = 30  # after which `tidy` lists an entry that no agent has been given
GIT_SECONDS = 3.0  # for one question about a working tree

# Agents
MAX_RETIRED_BY_AGENT = 10  # in one call
MAX_EVENT_BYTES = 64 * MIB  # a hook's input, which may hold a whole file
MAX_TURN_BYTES = 4 * KIB
MAX_SUMMARY_CHARS = 200
TURN_LIFETIME_DAYS = 90
ABSORB_WAIT_SECONDS = 1.0  # for the lock, before a reader goes on without the newest events
ABSORB_SECONDS = 60.0  # between the service's looks at the spool
MAX_EXCERPTS = 3
MAX_EXCERPT_CHARS = 600
BRIEFING_TOKENS = 2_000
BRIEFING_WAIT_MILLISECONDS = 250
REPLY_TOKENS = 4_000
MAX_DRAFTS = 1_000
MAX_EVIDENCE = 5  # quotations on one draft
MAX_INSTRUCTIONS_BYTES = 256 * KIB  # read of one AGENTS.md or other document
INSTRUCTION_TOKENS = 1_000  # of the briefing's
LONG_SECTION_CHARS = 3_000  # of instructions; a longer one is divided, to fit in a briefing
MAX_PROMPT_CHARS = 256 * KIB  # in which typing is looked for
MAX_PROMPT_LINES = 2_000  # the same
MAX_TYPED_CHARS = 4 * KIB  # Nobody types more; it is a paste without any mark.
MAX_NEW_LESSONS = 50  # from one evaluation; the next goes on from there
MAX_NEW_PAST_FACTS = 200  # drafts from one reading of past transcripts; the same
MAX_TRANSCRIPT_LINE_BYTES = 16 * MIB  # A longer line is passed over.
MAX_AGENT_FILE_BYTES = 64 * MIB  # an agent's file that can only be read whole
INIT_SECONDS = 45.0  # After this much work, `init` leaves the embedding to the service.

# A repository's documents
MAX_DOCUMENTS = 5_000
MAX_DOCUMENTS_BYTES = 32 * MIB  # together
MAX_WATCHED_FOLDERS = 50_000  # A new document below these is found once git's index changes.
LISTING_SECONDS = 20.0  # for git to list a working tree
AWAITED_DOCUMENT_CHARS = 30_000  # that a recall embeds first
MAX_SECTIONS = 5  # in one recall
MAX_SECTIONS_FOR_TEXT = 2  # given unasked for a prompt, a task or a failure
MAX_SECTIONS_FOR_FILE = 3  # that one file can ever bring

# Facts that an agent is given unasked
CUE_WAIT_SECONDS = 1.0  # after which a hook goes on without them
MAX_FACTS_FOR_TEXT = 4  # for a prompt or a subagent's task
MAX_FACTS_FOR_FILES = 3  # in one answer
MAX_FACTS_NAMING_FILE = 6  # that one file can ever bring
MAX_FACTS_AROUND_FILE = 2  # the same, of those about a folder above it or a pattern
MAX_CUE_FILES = 8  # of one tool call
MAX_CONTEXT_BYTES = 9_000  # in one answer; hosts cut or drop one of 10,000
UNASKED_TOKENS = 4_000  # for a session or a subagent, until it is compacted
UNASKED_FILE_TOKENS = 3_000  # Once this much is spent, the rest is kept for prompts and failures.
CONTEXT_LIFETIME_DAYS = 30  # for which an idle session is known to have had its facts

# The memory file
MAX_MEMORY_FILE_BYTES = 256 * MIB
MAX_SAVE_SECONDS = 60.0  # from an editor's opening the file to its last write
MAX_DISPLACED_FILES = 8

# Imports
MAX_IMPORT_BYTES = 512 * MIB  # a file, or the notes of a folder together
MAX_IMPORT_ROWS = 2_000_000
MAX_IMPORT_LINES = 20_000_000  # in one file
MAX_IMPORT_FILES = 200_000  # in a folder
MAX_NOTE_CHARS = 32 * MIB
MAX_NOTE_LINES = 500_000  # Parsing takes some kilobytes of memory for each.
MAX_NOTE_HEADER_CHARS = 64 * KIB
MAX_TITLE_CHARS = 1_000  # A title is repeated in every entry under it.
MAX_CELL_CHARS = 4 * MIB
MAX_LINES_ABOVE_HEADER = 20  # of a table
MAX_BROKEN_QUOTES = 100  # Each may cost a pass over the rest of the table.

# The log
MAX_BODY_BYTES = 512 * KIB
MAX_RUN_OPERATIONS = 1_024
MAX_RUN_BYTES = 256 * KIB  # one larger operation is a run by itself

# The roster
MAX_NAME_CHARS = 64
MAX_REVIEWED_PER_OPERATION = 2_000
INVITE_LIFETIME_SECONDS = 24 * 3600
# The joiner and then the inviter must each be online within this, and either may be on holiday.
STORAGE_INVITE_LIFETIME_SECONDS = 14 * 24 * 3600

# The archive
MAX_BLOB_BYTES = 64 * MIB  # as stored, and once decompressed
FULL_BLOB_BYTES = 4 * MIB  # before compression; a forget rewrites this much
SMALL_BLOB_BYTES = 256 * KIB  # as stored
MAX_SMALL_BLOBS = 32  # in a scope, before they are compacted
VECTOR_PART_BYTES = 4 * MIB
MAX_FETCHES_AT_ONCE = 8
ARCHIVE_GRACE_SECONDS = 24 * 3600.0  # for which a replaced object stays beside its successor
MAX_PULL_ROUNDS = 3  # while others keep changing the storage
MAX_BATCH_ROUNDS = 32  # of a flush to git, while others replace the blobs that it has read
THOROUGH_SECONDS = 600.0  # between turns at the work that other members may have left undone
ARCHIVE_BRIEF_SECONDS = 15.0  # for which another command waits for the archive
READER_FIRST_START_SECONDS = 4.0  # for which a session's start waits in a reader's empty home
READER_START_SECONDS = 0.9  # for which it waits for a poll later
READER_STALE_SECONDS = 45.0  # after a reader's last poll, when a hook has another one made
READER_IDLE_SECONDS = 600.0  # after the last hook, when the service that it started ends
JOB_RETRY_SECONDS = 60.0
# in which more writes gather, before a background job looks at what is pending
JOB_CALM_SECONDS = 0.3
INVITE_EAGER_SECONDS = 900.0  # after an invite, for which the storage is polled more often
INVITE_POLL_SECONDS = 2.0  # while someone waits to join through a storage
INVITE_WAIT_SECONDS = 8.0  # of the joiner, for the inviter's answer

# Vectors from other computers
MIN_TRAVELLING_VECTORS = 64  # entries; fewer are as cheap to embed as to fetch and check
MAX_VECTORS_PER_REQUEST = 1_024  # entries
MAX_MODEL_NAME_CHARS = 512
VECTOR_ANSWER_BYTES = 1536 * KIB  # An entry whose vectors are larger is embedded by each computer.
MIN_VECTORS_PER_SECOND = 100  # entries; a slower peer is given up, after a sync's stall time
VECTOR_RETRY_SECONDS = 60.0  # before a connected peer is asked again for what it lacked
VECTOR_REFUSAL_SECONDS = 24 * 3600  # for which nothing is taken from a sender that has failed
VECTOR_WAIT_SECONDS = 0.05  # between looks at whether another process is still receiving them

# The workspace
MAX_TURNS_PER_POST = 1_000
MAX_POSTED_TEXT_BYTES = 256 * KIB  # of one turn
MAX_WAITING_TURNS = 100_000
MAX_POST_BYTES = 4 * MIB
MAX_MCP_BYTES = 512 * KIB
FAILED_ATTEMPTS_PER_MINUTE = 30  # from one address
MAX_UPLOAD_BYTES = 1 * MIB  # in one call
SESSION_IDLE_SECONDS = 6 * 3600.0  # after which one that never said that it ended has finished
MAX_EVALUATED_SESSIONS = 500  # a person's latest
MAX_OFFERED_DRAFTS = 200
MAX_LESSON_CHARS = 2_000
MAX_TOKENS = 100  # that one person has issued
MAX_CALL_ATTEMPTS = 3
VISIT_SECONDS = 60.0  # between a service's looks at whether it has something for the workspace
EMPTY_VISIT_SECONDS = 600.0  # between its visits when it has nothing

# The store
MAX_FORWARDED_BYTES = 8 * MIB  # a command's arguments and variables, on their way to the service
LOCK_WAIT_SECONDS = 60.0
ERASURE_WAIT_SECONDS = 2.0  # for other processes' reads to end
DAMAGE_CHECK_SECONDS = 24 * 3600.0  # between the service's checks of the whole home
BULK_BATCH_ENTRIES = 512  # per transaction, when many are changed or erased
VIEW_BATCH_OPERATIONS = 4_096  # per transaction, so that other writers get a turn
TERMS_BATCH_CHARS = 200_000  # that are cut into search terms in one transaction, for that reason
VIEW_COST_OF_A_CHANGE = 4  # An entry that is edited or forgotten counts as this many more.

# Frames
MAX_FRAME_BYTES = 2 * MIB  # before and after decompression
SEND_BATCH_BYTES = 512 * KIB
RECEIVE_BUFFER_BYTES = 2 * MIB  # read from a peer and not yet looked at
RECEIVE_BATCH_BYTES = 2 * MIB  # decompressed, from one peer before the others get a turn
CHECKING_THREADS = 2  # One hashes while the other, outside the GIL, checks signatures and secrets.
MAX_LOGS_PER_ANNOUNCEMENT = 1_000
MAX_TIPS_PER_PEER = 50_000
MAX_TIPS_PER_LOG = 1_024
MAX_REASON_CHARS = 300
MAX_BODIES_PER_REQUEST = 1_024

# Connections
MAX_CONNECTIONS = 512
MAX_CONNECTIONS_PER_DEVICE = 16  # one for each of its processes; the oldest makes room
MAX_HANDSHAKES = 64  # connections that have not yet shown who they are
MAX_NEIGHBOURS = 4  # that a device dials; it answers any member
MAX_ADDRESSES_PER_DEVICE = 8
MAX_DEVICES_PER_ADDRESS_NEWS = 200
MAX_ADDRESS_CHARS = 260
MAX_DIALS_AT_ONCE = 32
MAX_GREETINGS = 3  # in one sync; a peer may ask for another, as after a move to another network
MIN_PROGRESS_BYTES = 4 * KIB  # in a sync's stall time; more than signs of life come to
HEAD_START_SECONDS = 0.25  # for each of a device's addresses over the next
CONNECT_SECONDS = 5.0
HANDSHAKE_SECONDS = 10.0
BEAT_SECONDS = 0.5  # between a sync's questions whether a peer is alive
FROZEN_SECONDS = 3.5  # without a byte in answer, after which a sync gives the peer up
SILENCE_SECONDS = 45.0  # a peer that sends nothing for this long is gone
SYNC_STALL_SECONDS = 30.0  # a one-off sync that makes no progress for this long has failed
RECONCILE_SECONDS = 15.0
ROTATE_NEIGHBOUR_SECONDS = 60.0
EAGER_PEER_GRACE_SECONDS = 0.25  # for a log's eager peer to bring what another peer announced
EAGER_PEER_PATIENCE_SECONDS = 5.0  # the same, for an eager peer that has announced it too
EAGER_PEER_LIMIT_SECONDS = 30.0  # the same, for an eager peer that is busy sending other things
PEER_NOTES_SECONDS = 0.2  # between writes of what peers hold, for `status`
ADDRESS_CHECK_SECONDS = 3.0
MDNS_LOOKUP_SECONDS = 2.0
MDNS_SEARCH_SECONDS = 30.0  # between searches, while a member is out of touch
SYNC_LINGER_SECONDS = 2.0  # for the last news to go round, when others keep writing
SERVICE_POLL_SECONDS = 0.02  # while another process of the home waits for its service
RETRY_SECONDS = 1.0  # after a step of sync that failed
SYNC_HEAD_START_SECONDS = 0.02  # after a write, before a node does anything else about it
VIEW_QUIET_SECONDS = 0.03  # views wait this much longer
VIEW_LULL_SECONDS = 0.5  # the same, while peers have announced more
MAX_VIEW_DELAY_SECONDS = 5.0
GOODBYE_SECONDS = 2.0
MIN_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 30.0
MAX_BODY_BACKOFF_SECONDS = 3600.0

MAX_TEAM_NAME_CHARS = 40
