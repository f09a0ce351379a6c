//! What the claim check can find.

crate::codes! {
    CLAIM_MALFORMED = "claim-malformed", Hold,
        "The claim is not a JSON object with an analyte and a value, or it gives one field two values.",
        "Correct the claim and send it again.";
    TEST_ABSENT = "test-absent", Hold,
        "No row of the report has this test.",
        "Use the name as it is printed, or drop the claim.";
    PAGE_DIFFERS = "page-differs", Hold,
        "The test is on another page.",
        "Correct the page, or leave it out.";
    VALUE_DIFFERS = "value-differs", Hold,
        "The row has another value.",
        "Use the printed value, with all its digits.";
    COMPARATOR_DIFFERS = "comparator-differs", Hold,
        "The claim and the row differ in a `<` or `>` before the value.",
        "State the comparator exactly when it is printed.";
    UNIT_DIFFERS = "unit-differs", Hold,
        "The row's unit is not the claim's, and the value is not a conversion of the row's.",
        "Use the printed value and unit.";
    RANGE_DIFFERS = "range-differs", Hold,
        "The row has another reference range.",
        "Use the printed limits, or leave them out.";
    FLAG_DIFFERS = "flag-differs", Hold,
        "Neither the row's flag nor its range supports the claim's flag.",
        "Use the printed flag, or leave it out.";
    DATE_DIFFERS = "date-differs", Hold,
        "The row was collected at another time, or its date is not settled.",
        "Use the collection date as YYYY-MM-DD, or leave it out.";
    EARLIER_RESULT = "earlier-result", Hold,
        "The value is an earlier result, and the claim gives no date.",
        "State that result's own date, or claim the current value.";
    SPECIMEN_DIFFERS = "specimen-differs", Hold,
        "The report does not give this specimen for the row.",
        "Use the printed specimen, or leave it out.";
    CODE_CONTRADICTS = "code-contradicts", Hold,
        "The LOINC code is for another test, specimen or property.",
        "Correct the code, or leave it out.";
    CODE_UNPROVED = "code-unproved", Hold,
        "The report does not prove which test the row is, or in which specimen, so it bears out no LOINC code.",
        "Leave the code out.";
    SUBJECT_DIFFERS = "subject-differs", Hold,
        "The report does not show that it is about the claim's subject.",
        "Check that it is this person's report, and use the name as it is printed.";
    CODE_DROPPED = "code-dropped", Note,
        "The LOINC code could not be checked, and is not kept.",
        "Nothing, or load the LOINC release so that more codes can be checked.";
    TIME_DROPPED = "time-dropped", Note,
        "The date agrees, but the report gives the row no time of day, so the claim's is not kept.",
        "Nothing.";
    QUOTE_ABSENT = "quote-absent", Hold,
        "The quote is not in the report's visible text.",
        "Copy the row's words exactly, or leave the quote out.";
    QUOTE_REPEATED = "quote-repeated", Hold,
        "The quote occurs more than once.",
        "Quote more of the row, or state the page.";
    QUOTE_ELSEWHERE = "quote-elsewhere", Hold,
        "The quote is not on the test's row, or runs into another row.",
        "Quote that row alone.";
    ROWS_ALIKE = "rows-alike", Hold,
        "Several rows agree with the claim.",
        "State the page, unit, specimen or collection time that tells them apart.";
    VALUE_HIDDEN = "value-hidden", Hold,
        "The value is in text that a person cannot see, which supports nothing.",
        "Look at the page, and ask where the file came from.";
    ROW_OMITTED = "row-omitted", Note,
        "The report has a result that no admitted claim covers.",
        "Claim it too, or let the built-in reader read the report.";
    LINE_OMITTED = "line-omitted", Note,
        "A line looks like a result but was not read as one.",
        "Look at the page, and enter the result by hand if it is one.";
}
