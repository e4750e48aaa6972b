"""Limits on a request and on the service. Those on one chip are in `formats`."""

MIB = 2**20

MAX_BODY_BYTES = 256 * MIB
MAX_JSON_BYTES = 64 * MIB
MAX_JSON_PIXELS = 2**22  # The numbers in one JSON array.
MAX_SMALL_BODY_BYTES = MIB  # On the routes that take no chips.
MAX_CHIPS = 10_000
MAX_EXPLAINED_CHIPS = 256
MAX_REQUEST_PIXELS = 2**30
MAX_TEXT_LENGTH = 1024  # Of a file name, a source or a value in the metadata.
MAX_META_KEYS, MAX_META_KEY_LENGTH = 32, 64
MAX_CLASSES = 256
MAX_SUSPECTS = 5000
MAX_REQUESTS_IN_FLIGHT = 1024
# The memory for small, medium and large requests: the most that one may need, and the total.
MEMORY_LANES = (MIB, 32 * MIB), (64 * MIB, 64 * MIB), (MAX_BODY_BYTES, MAX_BODY_BYTES)
MAX_QUEUED_BYTES = 32 * MIB  # Already read from the requests that wait for one lane.
MAX_BODY_PAUSE_SECONDS, MAX_BODY_SECONDS = 20, 600
MAX_WAIT_SECONDS = 60
MAX_SUGGESTIONS = 100
RESERVED_SECONDS = 300  # For this long, a pool sample that one analyst got goes to no other.
TRASH_SECONDS = 7 * 86400
