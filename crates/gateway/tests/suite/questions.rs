//! Questions about a block: the rows follow the reply, in one report and across a laboratory's.

use chartgate_core::Verdict::{Admit, Hold};
use chartgate_core::{Basis, Caller, DocumentId, Purpose, Role};
use chartgate_evidence::Reply;
use chartgate_gateway::{Action, AuditAction, Error, Filed, Grant, QuestionReply, Recall, ReplyOutcome};
use serde_json::json;

use crate::clinic::{COLLECTED, Clinic, SODIUM, assert_decided, claim, report, sign_in, with, write};

const BLOOD: [&str; 2] = ["Sodium 139 mmol/L", "Glucose 92 mg/dL"];

/// Glucose is given twice, so the heading cannot be harmless.
fn asking(heading: &str) -> String {
    let block = format!("\n{heading}\n{:24}{:12}mg/dL\n{:24}{:12}mg/dL\n", "Glucose", "31", "Creatinine", "9.1");
    report(COLLECTED, &[SODIUM, ["Glucose", "92", "mg/dL", "70 - 99"]]) + &block
}

fn vorpal() -> String {
    asking("Vorpal series")
}

fn of(specimen: &str) -> Reply {
    Reply::Results { specimen: Some(specimen.into()) }
}

impl Clinic {
    fn reply_as(&self, caller: &Caller, filed: &Filed, reply: Reply, remember: bool) -> Result<ReplyOutcome, Error> {
        let reply = QuestionReply { question: filed.questions[0].id.clone(), reply, remember, version: None };
        self.gateway.documents().reply(caller, filed.document, &reply)
    }

    fn reply(&self, filed: &Filed, reply: Reply) -> ReplyOutcome {
        self.reply_as(&self.reviewer, filed, reply, true).unwrap()
    }

    /// A patient's results other than those of blood, as `31 urine`.
    fn block(&self, patient: &str) -> Vec<String> {
        let views = self.views(patient, Purpose::Display);
        let claims = views.iter().filter_map(|view| view.fact.content().lab());
        let others = claims.filter(|claim| !["139", "92"].contains(&claim.value.as_str()));
        let mut shown =
            Vec::from_iter(others.map(|it| format!("{} {}", it.value, it.specimen.as_deref().unwrap_or("-"))));
        shown.sort();
        shown
    }

    fn last_entry(&self) -> u64 {
        self.gateway.ledger().audit(&self.operator, None, None, 1).unwrap()[0].entry
    }

    fn is_open(&self, document: DocumentId) -> bool {
        self.gateway.documents().questions(&self.operator, document).unwrap()[0].open
    }
}

#[test]
fn rows_follow_a_reply_each_time_that_it_changes() {
    let clinic = Clinic::new();
    let filed = clinic.file(&vorpal());
    assert_eq!((filed.questions.len(), filed.questions[0].rows.len()), (1, 2));
    assert_decided(&filed.decisions[2].decision, Hold, "block-unproved");
    assert_eq!(clinic.shown(), BLOOD);

    let (urine, stool) = (["31 urine", "9.1 urine"], ["31 stool", "9.1 stool"]);
    let steps: [(_, &[&str]); 7] = [
        (Reply::NotResults, &[]),
        (of("urine"), &urine),
        (of("stool"), &stool),
        (of("urine"), &urine),
        (Reply::NotResults, &[]),
        (of("stool"), &stool),
        (of("urine"), &urine),
    ];
    for (reply, expected) in steps {
        clinic.reply(&filed, reply.clone());
        assert_eq!(
            (clinic.block("ana"), clinic.queue("ana").len()),
            (Vec::from_iter(expected.iter().map(|it| it.to_string())), 0)
        );
        let before = clinic.last_entry();
        assert!(clinic.reply(&filed, reply).recheck.differences.is_empty());
        assert!(clinic.gateway.documents().recheck(&clinic.operator, None, true).unwrap().0.differences.is_empty());
        assert_eq!(clinic.last_entry(), before);
    }
    assert!(clinic.file(&vorpal()).decisions.iter().all(|row| row.decision.verdict == Admit && row.decision.repeated));
    let log = clinic.gateway.ledger().audit(&clinic.operator, Some("ana"), None, 1000).unwrap();
    assert_eq!(
        log.iter().filter(|line| line.event.as_ref().is_some_and(|event| event.action == AuditAction::Reply)).count(),
        7
    );
    clinic.assert_verifies();
}

#[test]
fn rows_that_a_reviewer_decided_follow_too_and_keep_the_reviewers_values() {
    let clinic = Clinic::new();
    let filed = clinic.file(&vorpal());
    let (glucose, creatinine) = (filed.decisions[2].decision.entry, filed.decisions[3].decision.entry);
    let approved = clinic.review(glucose, Action::Approve, None).unwrap();
    assert!(!approved.purposes.unwrap().contains(&Purpose::Care), "nobody has said what the specimen is");
    let corrected =
        json!({"kind": "lab", "analyte": "Creatinine", "value": "9.7", "unit": "mg/dL", "collected": "2024-03-15"});
    clinic.review(creatinine, Action::Correct(Box::new(write(corrected))), Some("the laboratory phoned")).unwrap();

    for _ in 0..2 {
        clinic.reply(&filed, of("urine"));
        assert_eq!(clinic.block("ana"), ["31 urine", "9.7 urine"]);
        let views = clinic.views("ana", Purpose::Care);
        assert_eq!(views.iter().filter(|view| view.fact.primary().basis == Basis::Review).count(), 2);
        assert_eq!(clinic.reply(&filed, Reply::NotResults).recheck.withdrawn(), 2);
        assert!(clinic.block("ana").is_empty() && clinic.queue("ana").is_empty());
    }
}

#[test]
fn a_rejected_row_and_a_recalled_document_stay_out() {
    let clinic = Clinic::new();
    let filed = clinic.file(&vorpal());
    clinic.review(filed.decisions[2].decision.entry, Action::Reject, None).unwrap();
    clinic.reply(&filed, of("urine"));
    assert_eq!(clinic.block("ana"), ["9.1 urine"]);
    clinic.reply(&filed, Reply::NotResults);
    clinic.gateway.removals().recall(&clinic.operator, &Recall::Document(filed.document), true).unwrap();
    clinic.reply(&filed, of("urine"));
    assert!(clinic.shown().is_empty());
}

#[test]
fn a_claim_waits_for_the_reply_and_follows_it() {
    let clinic = Clinic::new();
    let filed = clinic.file_as(&clinic.operator, "ana", &vorpal(), false);
    assert_decided(
        &clinic.send(&clinic.agent("ana"), claim(filed.document, "Creatinine", "9.1")),
        Hold,
        "block-unproved",
    );
    for _ in 0..2 {
        clinic.reply(&filed, of("ichor"));
        let facts = clinic.views("ana", Purpose::Display);
        let support = facts[0].fact.primary();
        assert!(facts.len() == 1 && support.by_model && support.is_as_printed() && support.meaning.loinc.is_none());
        clinic.reply(&filed, Reply::NotResults);
        assert!(clinic.shown().is_empty());
    }
}

#[test]
fn a_result_as_printed_has_no_code_until_a_reviewer_names_its_specimen() {
    let clinic = Clinic::new();
    let filed = clinic.file(&vorpal());
    let fact = clinic.review(filed.decisions[3].decision.entry, Action::Approve, None).unwrap().fact.unwrap();
    let latest = || json!(clinic.views("ana", Purpose::Display).last().unwrap());
    assert_eq!((&latest()["as_printed"], &latest()["section"]), (&json!(true), &json!("Vorpal series")));
    assert!(latest()["loinc"].is_null() && latest()["specimen"].is_null());
    assert!(clinic.gateway.reads().trends(&clinic.operator, "ana", "2160-0", None, 10).unwrap().is_empty());

    let correct = |fact, more| {
        let same = with(claim(filed.document, "Creatinine", "9.1"), json!({"unit": "mg/dL", "replaces": fact}));
        clinic
            .gateway
            .reviews()
            .enter(&clinic.reviewer, &write(with(same, more)), None, Some("asked the ward"))
            .unwrap()
            .fact
            .unwrap()
    };
    let fact = correct(fact, json!({"collected": "2024-03-16"}));
    assert_eq!(latest()["as_printed"], true);
    correct(fact, json!({"collected": "2024-03-16", "specimen": "urine"}));
    assert!(latest()["as_printed"].is_null() && latest()["loinc"] == "2161-8");
    clinic.gateway.documents().recheck(&clinic.operator, None, true).unwrap();
    assert_eq!(clinic.block("ana"), ["9.1 urine"]);
}

#[test]
fn a_laboratorys_reports_follow_one_reply_whoever_the_patient_is() {
    let clinic = Clinic::new();
    let file = |patient, text: &str| clinic.file_as(&clinic.operator, patient, text, true);
    let (first, waiting, apart) = (file("ana", &vorpal()), file("ben", &vorpal()), file("cem", &vorpal()));
    clinic.reply_as(&clinic.reviewer, &apart, of("stool"), false).unwrap();
    let id = clinic.reply(&first, of("urine")).answer.remembered.unwrap();
    let next = file("dag", &asking("VORPAL SERIES"));
    assert!(next.questions[0].answer.as_ref().is_some_and(|given| given.inherited && given.remembered == Some(id)));
    assert!(file("eva", &vorpal().replace("Example Laboratory", "Harbour Lane Laboratory")).questions[0].open);
    let blocks = || ["ana", "ben", "cem", "dag"].map(|patient| clinic.block(patient).pop().unwrap_or_default());
    assert_eq!(blocks(), ["9.1 urine", "9.1 urine", "9.1 stool", "9.1 urine"]);

    let change = |reply: Option<Reply>| {
        clinic.gateway.documents().change_remembered_reply(&clinic.reviewer, id, reply.as_ref()).unwrap()
    };
    assert_eq!(change(Some(Reply::NotResults)).withdrawn(), 6);
    clinic.reply(&first, of("saliva"));
    assert_eq!(blocks(), ["9.1 saliva", "9.1 saliva", "9.1 stool", "9.1 saliva"]);
    let listed = clinic.gateway.documents().remembered_replies(&clinic.reviewer).unwrap().remove(0);
    assert_eq!((listed.documents, listed.outdated, listed.laboratory.as_deref()), (3, 0, Some("Example Laboratory")));

    assert_eq!(change(None).questions.len(), 2);
    assert_eq!(blocks(), ["9.1 saliva", "", "9.1 stool", ""]);
    assert!(clinic.is_open(waiting.document) && clinic.queue("ben").len() == 1);
    assert!(clinic.gateway.documents().remembered_replies(&clinic.reviewer).unwrap().is_empty());
    clinic.assert_verifies();
}

#[test]
fn a_reply_is_remembered_only_within_its_reviewers_reach() {
    let clinic = Clinic::new();
    let tenant = |role, namespace: &str| {
        sign_in(
            &clinic.gateway,
            &Grant { namespace: Some(namespace.into()), ..Grant::new(format!("{namespace}-{role:?}"), role) },
        )
    };
    let own = clinic.file(&vorpal());
    let [north, south] = ["north", "south"].map(|it| clinic.file_as(&tenant(Role::Filer, it), "ana", &vorpal(), true));
    for caller in [clinic.feed.clone(), clinic.agent("ana"), clinic.caller("app", Role::Filer)] {
        assert!(matches!(clinic.reply_as(&caller, &own, of("urine"), true), Err(Error::Forbidden(_))));
    }
    let bound = sign_in(&clinic.gateway, &Grant::new("ana herself", Role::Reviewer).bound_to("ana"));
    assert_eq!(clinic.reply_as(&bound, &own, of("urine"), true).unwrap().answer.remembered, None);
    assert!(clinic.gateway.documents().remembered_replies(&bound).is_err());
    let unaccepted = clinic.file_as(&clinic.agent("ben"), "ben", &vorpal(), true);
    assert_eq!(clinic.reply(&unaccepted, of("urine")).answer.remembered, None);

    let id = clinic.reply_as(&tenant(Role::Reviewer, "north"), &north, of("urine"), true).unwrap().answer.remembered;
    let stranger = tenant(Role::Reviewer, "south");
    assert!(
        clinic.is_open(south.document) && clinic.gateway.documents().remembered_replies(&stranger).unwrap().is_empty()
    );
    assert!(matches!(
        clinic.gateway.documents().change_remembered_reply(&stranger, id.unwrap(), None),
        Err(Error::NotFound(_))
    ));
    assert!(matches!(clinic.reply_as(&stranger, &north, of("urine"), true), Err(Error::NotFound(_))));
}

#[test]
fn a_reply_is_for_one_report_if_it_may_name_a_person() {
    let clinic = Clinic::new();
    let filed = clinic.file(&asking("Partner: Tom Reed"));
    assert!(!filed.questions[0].can_be_remembered);
    assert_eq!(clinic.reply(&filed, Reply::NotResults).answer.remembered, None);
}

#[test]
fn erasing_a_patient_leaves_the_reply_without_their_words() {
    let clinic = Clinic::new();
    clinic.reply(&clinic.file(&vorpal()), of("urine"));
    clinic.gateway.removals().erase_patient(&clinic.operator, "ana").unwrap();
    let listed = clinic.gateway.documents().remembered_replies(&clinic.operator).unwrap().remove(0);
    assert_eq!((listed.words, listed.laboratory, listed.documents), (None, None, 0));
    assert!(!clinic.file_as(&clinic.operator, "ben", &vorpal(), true).questions[0].open);
    clinic.assert_verifies();
}

#[test]
fn recalling_a_reviewer_takes_back_what_rests_on_their_replies() {
    let clinic = Clinic::new();
    clinic.reply(&clinic.file(&vorpal()), of("urine"));
    clinic
        .gateway
        .removals()
        .recall(&clinic.operator, &Recall::Source { name: "desk".into(), since: None }, true)
        .unwrap();
    assert_eq!(clinic.shown(), BLOOD);
    assert!(clinic.file_as(&clinic.operator, "ben", &vorpal(), true).questions[0].open);
}

#[test]
fn a_reply_moves_with_its_document_in_a_merge() {
    let clinic = Clinic::new();
    clinic.admit(crate::clinic::drug("metformin"));
    let filed = clinic.file_as(&clinic.operator, "twin", &vorpal(), true);
    clinic.reply(&filed, of("urine"));
    let id = clinic.reply(&filed, Reply::NotResults).answer.remembered.unwrap();
    clinic.gateway.patients().merge(&clinic.operator, "twin", "ana", "one person").unwrap();
    clinic.gateway.documents().change_remembered_reply(&clinic.operator, id, Some(&of("stool"))).unwrap();
    assert_eq!(clinic.block("ana"), ["31 stool", "9.1 stool"]);
    clinic.assert_verifies();
}

#[test]
fn what_a_withdrawn_amendment_had_replaced_is_offered_until_it_returns() {
    let clinic = Clinic::new();
    clinic.reply(&clinic.file(&vorpal()), of("urine"));
    let amended =
        clinic.file(&vorpal().replace("9.1", "9.4").replace(COLLECTED, &format!("{COLLECTED}\nAMENDED REPORT")));
    assert_eq!(clinic.block("ana"), ["31 urine", "9.4 urine"]);
    clinic.reply_as(&clinic.reviewer, &amended, Reply::NotResults, false).unwrap();
    assert_eq!((clinic.block("ana"), clinic.queue("ana").len()), (vec!["31 urine".to_owned()], 1));
    clinic.reply_as(&clinic.reviewer, &amended, of("urine"), false).unwrap();
    assert_eq!((clinic.block("ana").len(), clinic.queue("ana").len()), (2, 0));
}

#[test]
fn reports_that_are_filed_while_a_reply_changes_end_under_the_last_one() {
    let clinic = Clinic::new();
    let id = clinic.reply(&clinic.file(&vorpal()), of("urine")).answer.remembered.unwrap();
    let (other, patients) = (clinic.second_gateway(), Vec::from_iter((0..12).map(|number| format!("p{number}"))));
    std::thread::scope(|threads| {
        threads.spawn(|| patients.iter().for_each(|it| drop(clinic.file_as(&clinic.operator, it, &vorpal(), true))));
        for reply in [Reply::NotResults, of("saliva"), of("stool")] {
            other.documents().change_remembered_reply(&clinic.operator, id, Some(&reply)).unwrap();
        }
    });
    patients.iter().for_each(|patient| assert_eq!(clinic.block(patient), ["31 stool", "9.1 stool"]));
    clinic.assert_verifies();
}

#[test]
fn a_question_waits_once_however_many_rows_it_holds() {
    let clinic = Clinic::new();
    clinic.file(&vorpal());
    let (gateway, queue) = (&clinic.gateway, clinic.queue("ana"));
    assert_eq!(Vec::from_iter(queue.iter().map(|item| item.rows)), [Some(2)]);
    assert_eq!(
        (
            gateway.reviews().waiting_count(&clinic.reviewer).unwrap(),
            gateway.reviews().queue_length(&clinic.reviewer, Some("ana")).unwrap()
        ),
        (1, 1)
    );
}

#[test]
fn what_was_derived_from_a_row_leaves_with_it() {
    let clinic = Clinic::new();
    let filed = clinic.file(&vorpal());
    let premise = clinic.reply(&filed, of("urine")).recheck.differences[0].decision.fact;
    clinic.admit(json!({"kind": "diagnosis", "condition": "Glycosuria", "derived_from": [premise]}));
    clinic.reply(&filed, Reply::NotResults);
    assert_eq!(clinic.shown(), BLOOD);
}

#[test]
fn a_recalled_reviewers_own_reply_is_asked_again() {
    let clinic = Clinic::new();
    let filed = clinic.file(&vorpal());
    clinic.reply_as(&clinic.reviewer, &filed, Reply::NotResults, false).unwrap();
    clinic
        .gateway
        .removals()
        .recall(&clinic.operator, &Recall::Source { name: "desk".into(), since: None }, true)
        .unwrap();
    assert!(clinic.is_open(filed.document) && clinic.queue("ana").len() == 1);
}
