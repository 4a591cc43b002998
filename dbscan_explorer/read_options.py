"""How a file is read."""

from dataclasses import dataclass

from dbscan_explorer.settings import setting


@dataclass(frozen=True)
class ReadOptions:
    """How a file is read. Whatever is None is worked out from the file.

    Parameters
    ----------
    sheet : str, optional
        The sheet of a workbook, or the layer of a GIS file.
    header_row : int, optional
        The line or sheet row with the names, from 1; 0 where there is none.
    separator : str, optional
        One character. A space stands for any run of white space.
    decimal : {".", ","}, optional
    encoding : str, optional
    missing : tuple of str
        Further cell values that mean "missing".
    date_order : {"dmy", "mdy", "ymd"}, optional
        For dates such as 01/02/2024.
    time_zone : str, optional
        Such as "Asia/Tokyo". Times that have a zone, as Unix time has, are shown and filtered in this one.
    skip_lines : int, optional
        How many lines, or rows of a sheet, stand above the table and its names.
    older_rules : bool, default False
        Set for recipes and projects of 0.2.0, so that they keep their labels. GPX tracks of one name are then
        one track, any first column of distinct cells can be R's row names, and CSV keeps decimal commas.
    condition : tuple of str
        NAME=GLOB. Joined files get a column "condition", with the name whose pattern their name matches.
    utc : bool, default False
        Times without a zone are in UTC, so `time_zone` applies to them too. Days without a time stay.

    Examples
    --------
    >>> from dbscan_explorer import read_table
    >>> read_table(b"a;b\\n1,234;5\\n2,345;6\\n", ReadOptions(decimal=",")).frame["a"].tolist()
    [1.234, 2.345]
    """

    sheet: str | None = setting({"--sheet NAME": "the sheet of a workbook, or the layer of a GIS file"}, None)
    header_row: int | None = setting({"--header-row N": "the line with the names; 0 if there is none"}, None)
    separator: str | None = setting({"--separator C": "one character, or tab, or space"}, None)
    decimal: str | None = setting({"--decimal C": "the decimal mark"}, None, choices=(".", ","))
    encoding: str | None = setting({"--encoding NAME": "such as utf-8 or cp1252"}, None)
    missing: tuple[str, ...] = setting({"--missing VALUE...": "a further cell value that means missing"}, ())
    date_order: str | None = setting(
        {"--date-order ORDER": "how to read 01/02/2024"}, None, choices=("dmy", "mdy", "ymd")
    )
    time_zone: str | None = setting({"--time-zone NAME": "show times in this zone, such as Asia/Tokyo"}, None)
    skip_lines: int | None = setting({"--skip-lines N": "how many lines stand above the table"}, None)
    older_rules: bool = setting({"--older-rules": "treat tracks, row names and commas as 0.2.0 did"}, False)
    condition: tuple[str, ...] = setting(
        {"--condition NAME=GLOB...": "name the condition of some of the files, as in treated=*drug*"}, ()
    )
    utc: bool = setting({"--utc": "times without a zone are in UTC"}, False)
