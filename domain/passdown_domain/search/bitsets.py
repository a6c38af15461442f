"""Sets of documents as the bits of an integer, so that a word in all of them costs little more than a rare one."""

from collections.abc import Collection, Iterable, Iterator


def bitset(numbers: Collection[int]) -> int:
    bits = bytearray(max(numbers, default=0) // 8 + 1)
    for number in numbers:
        bits[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(bits, "little")


def highest_first(worths: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Given sets, each with a positive worth, every member with its total. Of equal totals the higher number is first.

    The totals are added in binary for all members at once: `digits[n]` holds those whose total has bit n.
    """
    digits: list[int] = []
    remaining = 0
    for members, worth in worths:
        remaining |= members
        for place in range(worth.bit_length()):
            if worth >> place & 1:
                _add(digits, place, members)
    while remaining:
        best, total = remaining, 0
        for place in reversed(range(len(digits))):
            if narrower := best & digits[place]:
                best, total = narrower, total | 1 << place
        remaining ^= best
        while best:
            number = best.bit_length() - 1
            yield number, total
            best ^= 1 << number


def _add(digits: list[int], place: int, carry: int) -> None:
    while carry:
        digits += [0] * (place + 1 - len(digits))
        digits[place], carry = digits[place] ^ carry, digits[place] & carry
        place += 1
