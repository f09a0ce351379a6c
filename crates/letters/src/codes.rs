//! What the check of a letter can find.

chartgate_evidence::codes! {
    ITEM_ABSENT = "item-absent", Hold,
        "No item or sentence of the document names this.",
        "Use the name as it is printed, or drop the claim.";
    FIELD_DIFFERS = "field-differs", Hold,
        "The item or sentence does not bear out this field.",
        "State the field as it is printed, or leave it out.";
    ITEM_UNEXPLAINED = "item-unexplained", Hold,
        "A word in or beside the item is not understood, or may change what the item means.",
        "Read the item on the page.";
    SECTION_UNPROVED = "section-unproved", Hold,
        "The item's heading is not understood, or its list is a plan or an earlier one.",
        "Read the heading on the page.";
    ITEM_CONTRADICTED = "item-contradicted", Hold,
        "Another part of the document stops, changes or doubts the item, or names it in words that are not understood.",
        "Read both places, and state what was so at the end of the document.";
    ONLY_IN_PROSE = "only-in-prose", Hold,
        "The claim rests on a sentence, and only lists and tables are proved.",
        "Read the sentence on the page.";
    ITEM_OMITTED = "item-omitted", Note,
        "The document lists an item that no admitted claim covers.",
        "Claim it too.";
}
