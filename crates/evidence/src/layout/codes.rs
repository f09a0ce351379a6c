//! What the reader can find wrong with a row or a document.

crate::codes! {
    NUMBER_AMBIGUOUS = "number-ambiguous", Hold,
        "A number such as 1.250 has two readings, and nothing in the report shows which mark is the decimal one.",
        "Say which decimal mark the report uses.";
    VALUE_AMBIGUOUS = "value-ambiguous", Hold,
        "The row has more than one reading: another number could be the result, or a dash could be a sign or a flag.",
        "Look at the row, and enter the result by hand.";
    COLUMN_UNCLEAR = "column-unclear", Hold,
        "The result could belong to either of two dates or samples.",
        "Look at the row, and enter the result with its date.";
    TEXT_DOUBTFUL = "text-doubtful", Hold,
        "The row's text may not be what the page shows.",
        "Compare the row with the page, and enter the result by hand.";
    LAYOUT_UNCLEAR = "layout-unclear", Hold,
        "The line reads as a result, but it may be a threshold, or is not in a table that the reader understood.",
        "Look at the row and approve it, or check a claim about it.";
    BLOCK_UNPROVED = "block-unproved", Hold,
        "The row is under a heading that is not understood, and may be of another person, time or specimen.",
        "Answer the report's question about that heading.";
    COLUMN_UNPROVED = "column-unproved", Hold,
        "Nothing shows that the row's column holds this patient's results.",
        "Answer the report's question about that column.";
    TEST_UNPROVED = "test-unproved", Note,
        "The specimen, or the printed range, does not fit the test that the name suggests.",
        "The result is recorded as printed, with no code and not for care. Correct it if you know the test.";
    UNIT_UNEXPECTED = "unit-unexpected", Hold,
        "The test is not usually given in this unit, or the row's unit could not be placed.",
        "Look at the row and approve it, or check a claim about it.";
    VALUE_IMPLAUSIBLE = "value-implausible", Hold,
        "The value makes no sense with its test, unit or range.",
        "Look at the row and approve it, or check a claim about it.";
    FLAG_CONTRADICTS = "flag-contradicts", Hold,
        "The value is on one side of its range, and its flag says the other.",
        "Look at the row, and enter the result by hand.";
    DATE_ORDER_UNSETTLED = "date-order-unsettled", Note,
        "A date such as 03/04/2024 has two readings, and nothing in the report shows which.",
        "Say whether the report puts the day, the month or the year first; until then its results are left out of trends.";
    PAGE_DAMAGED = "page-damaged", Note,
        "Part of a page could not be read, so results may be missing.",
        "Compare the page with the results, or get a fresh copy of the report.";
}
