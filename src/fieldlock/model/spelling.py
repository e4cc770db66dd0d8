"""Tells a slip of one letter, for the rules that treat a misspelt name differently from an unknown one."""


def one_edit_apart(left: str, right: str) -> bool:
    """Whether one character is added, dropped or replaced, or two neighbours are swapped."""
    start = next((at for at, letter in enumerate(left) if letter != right[at : at + 1]), len(left))
    left, right = left[start:], right[start:]
    swapped = left[1::-1] + left[2:]
    return left != right and (right in (left[1:], swapped) or right[1:] in (left, left[1:]))
