//! The findings about actions and permits.

chartgate_evidence::codes! {
    NOT_ALLOWED = "action-not-allowed", Reject,
        "No rule of the policy lets this credential ask for the action, or the credential was revoked.",
        "Ask for one of the listed actions, or have an admin add a rule.";
    ARGUMENT = "action-argument", Reject,
        "An argument of the action is missing, unknown, or outside what its rule allows.",
        "Give exactly the rule's arguments.";
    UNSUPPORTED = "action-unsupported", Reject,
        "No cited fact is the one that the action's rule needs.",
        "Cite such a fact in `cites`; if the record has none, the action cannot be taken.";
    FACT_UNFIT = "action-fact-unfit", Reject,
        "A cited fact is withdrawn, superseded, in an open conflict, or otherwise not admitted for care.",
        "Cite a current fact whose purposes include `care`, or wait for a reviewer to settle this one.";
    FACT_OUTDATED = "action-fact-outdated", Reject,
        "The test of a cited result has a later result, or an undated one.",
        "Cite the latest result. An undated one needs a reviewer to settle its date.";
    NEEDS_REVIEWER = "action-needs-reviewer", Hold,
        "The action's rule asks for a reviewer.",
        "Wait, then look at the action's status for its permit.";
    PERMIT_DIFFERS = "permit-differs", Reject,
        "The permit is for another patient, another action or other arguments.",
        "Redeem it for exactly what was asked, or ask again.";
    PERMIT_EXPIRED = "permit-expired", Reject,
        "The permit's time has run out.",
        "Ask for the action again.";
    PERMIT_SPENT = "permit-spent", Reject,
        "The permit was redeemed before.",
        "Do not take the action a second time.";
}
