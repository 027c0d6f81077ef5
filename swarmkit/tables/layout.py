"""What a user may state about the form of a table."""

import codecs
from dataclasses import dataclass

SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Layout:
    """The form of a table's file. Whatever is left at None is worked out from the file.

    Attributes:
        encoding: The name of a text encoding, such as "gbk" or "cp1252".
        separator: One character, or "comma", "semicolon", "tab" or "space".
        decimal: "." or ",".
        header_row: The row that holds the column names, counted from 1, or 0 for none.
        sheet: The name of a workbook's sheet, or its number, counted from 1.
    """

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise ValueError("--separator must be one character, or tab or space")
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}")
        if self.header_row is not None and self.header_row < 0:
            raise ValueError("--header-row counts from 1, and 0 means that there is no header")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise ValueError(f"--encoding {self.encoding} is not a known text encoding") from None


AUTOMATIC = Layout()
