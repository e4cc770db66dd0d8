"""How much an exported rule takes on. Past these it refuses with a 403, rather than run out of the server's budget.

The server allows an expression 1,000,000 units of cost, and a policy with its messages 10,000,000.
"""

from fieldlock.export.values import quoted
from fieldlock.export.writing import as_text, let

DEPTH = 8
"""Levels below a locked field that are compared. CEL has no recursion, so each is written out."""

CHARACTERS = 250_000
COMPARED_TOKENS = 2_000
"""In the old and new values of all locked fields that changed."""
UNORDERED_CHARACTERS = 20_000
UNORDERED_TOKENS = 600
UNORDERED_ITEMS = 100

WALKED_TOKENS = 6_000
WALKED_ITEMS = 250
"""In a list or map that a path fans out over."""
REBUILT_KEYS = 1_000
"""In a map that a default is written into."""

LOOP_ITEMS = (1_000, 60, 15)
"""In each loop of a policy's own CEL, when loops are nested one, two or three deep."""
SCANNED = (65_536, 1_024, 256, 256)
"""Characters that a function may search, by the number of loops around it."""
PATTERN_CHARACTERS = (300, 30)
"""A longer regular expression, outside a loop or inside one, may search that much less."""
SEARCHED = (1_000, 250, 60, 60)
"""Items that a function may search, likewise."""

WAIVER_CHARACTERS = 4_096
WAIVER_PATHS = 20
WAIVED_FINDINGS = 100

# A string, or what comes before any other value. No value of a document goes without one.
_TOKEN = r'"(?:[^"\\]|\\.)*"|[,[{]'


def fits(value: str, tokens: int, characters: int = CHARACTERS) -> str:
    """Measures a value of any depth without a loop, since a loop over a huge one would itself cost too much."""
    small = f"size(text) <= {characters} && size(text.findAll({quoted(_TOKEN)}, {tokens + 1})) <= {tokens}"
    return let("text", as_text(value), small)
