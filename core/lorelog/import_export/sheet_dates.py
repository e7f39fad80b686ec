"""Dates as spreadsheets save them. A column can settle what one cell leaves open."""

import re
from datetime import date, datetime, time, timedelta

_NUMERIC = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)\b(.*)")
_SHORT_HOUR = re.compile(r"(?<= )(?=\d:\d\d)")
_SERIAL = re.compile(r"[2-7]\d{4}([.,]\d+)?")  # days, from 1954 to 2119
_SERIAL_ZERO = datetime.combine(date(1899, 12, 30), time())


def settled(column: list[str]) -> list[str]:
    """With the year first wherever the order is certain. The rest is left for `times` to judge."""
    cells = [cell.strip() for cell in column]
    numeric = [found for cell in cells if (found := _NUMERIC.fullmatch(cell))]
    # Nobody who writes dots puts the month first.
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in numeric)
    month_first = any(int(found[3]) > 12 for found in numeric)

    def rewritten(cell: str) -> str:
        if _SERIAL.fullmatch(cell):
            days = float(cell.replace(",", "."))
            moment = _SERIAL_ZERO + timedelta(seconds=round(days * 86_400))
            return (moment.date() if days.is_integer() else moment).isoformat()
        if day_first != month_first and (found := _NUMERIC.fullmatch(cell)):
            one, _, other, year, rest = found.groups()
            day, month = (one, other) if day_first else (other, one)
            century = "" if len(year) == 4 else "19" if year >= "69" else "20"
            return f"{century}{year}-{month:0>2}-{day:0>2}{rest}"
        return cell

    return [_SHORT_HOUR.sub("0", rewritten(cell)) for cell in cells]
