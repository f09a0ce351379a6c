//! A patient's names, birth date and sex last as long as something supports them.

use chartgate_core::{Patient, Person, Role};
use chartgate_gateway::{Action, Error, Grant, IdentityChange, Recall};
use serde_json::json;

use crate::clinic::*;

pub fn hers(day: u8) -> String {
    report(&format!("Sex: Female\nCollected: 2024-03-{day}"), &[SODIUM])
}

pub fn his(day: u8) -> String {
    let text = report(&format!("Sex: Male\nCollected: 2024-03-{day}"), &[POTASSIUM]);
    text.replace("Ana Example", "Bruno Stranger").replace("1984-06-21", "1951-02-17")
}

impl Clinic {
    pub fn details(&self, patient: &str) -> Patient {
        self.gateway.patients().get(&self.operator, patient).unwrap().unwrap().details
    }

    fn change_identity(&self, change: IdentityChange) -> Result<(), Error> {
        self.gateway.patients().change_identity(&self.reviewer, "ana", &change).map(drop)
    }

    /// Ana has only a name, and a reviewer takes a stranger's report for hers.
    fn confirm_a_stranger(&self) -> chartgate_core::DocumentId {
        let ana = Person { name: Some("Ana Example".into()), ..Person::default() };
        self.gateway.patients().register(&self.operator, "ana", &ana).unwrap();
        let document = self.file(&his(15)).document;
        self.change_identity(IdentityChange { confirm: vec!["Bruno Stranger".into()], ..Default::default() }).unwrap();
        self.file(&hers(16));
        assert_eq!(self.shown(), ["Potassium 4.3 mmol/L"]);
        document
    }
}

#[test]
fn details_stay_while_another_report_or_a_source_gives_them() {
    let clinic = Clinic::new();
    let [first, second] = [15, 16].map(|day| clinic.file(&hers(day)).document);
    let known = clinic.details("ana");
    clinic.recall_document(first);
    clinic.file(&his(17));
    assert_eq!((clinic.details("ana"), clinic.shown().len()), (known, 1));

    clinic.admit(with(drug("metformin"), json!({"subject": {"name": "Ana Example", "born": []}})));
    clinic.recall_document(second);
    let left = clinic.details("ana");
    assert_eq!((left.names, left.born, left.sex), (vec!["Ana Example".to_owned()], vec![], None));
}

#[test]
fn recalling_the_report_or_its_reviewer_or_forgetting_the_name_takes_back_what_a_stranger_gave() {
    for undoing in ["report", "reviewer", "name"] {
        let clinic = Clinic::new();
        let document = clinic.confirm_a_stranger();
        if undoing == "report" {
            clinic.recall_document(document);
        } else if undoing == "reviewer" {
            clinic
                .gateway
                .removals()
                .recall(&clinic.operator, &Recall::Source { name: "desk".into(), since: None }, true)
                .unwrap();
        } else {
            clinic
                .change_identity(IdentityChange { forget: vec!["Bruno Stranger".into()], ..Default::default() })
                .unwrap();
        }
        clinic.file(&his(17));
        let ana = json!(clinic.details("ana"));
        assert_eq!(
            [&ana["names"], &ana["born"], &ana["sex"]],
            [&json!(["Ana Example"]), &json!(["1984-06-21"]), &json!("female")]
        );
        assert_eq!(clinic.shown(), ["Sodium 139 mmol/L"]);
    }
}

#[test]
fn the_patient_sees_nothing_of_a_recalled_report() {
    let clinic = Clinic::new();
    let document = clinic.confirm_a_stranger();
    let fact = clinic.views("ana", chartgate_core::Purpose::Display)[0].fact.id();
    clinic.recall_document(document);
    let (gateway, offer) = (&clinic.gateway, clinic.queue("ana")[0].entry);
    let ana = sign_in(gateway, &Grant::new("ana", Role::Reviewer).bound_to("ana"));
    assert!(
        gateway.documents().original(&ana, document).is_err()
            && gateway.ledger().why(&ana, fact).is_err()
            && gateway.reviews().item(&ana, offer).is_err()
    );
    assert_eq!(
        (
            gateway.reviews().waiting_count(&ana).unwrap(),
            gateway.reviews().queue(&ana, None, None, 9).unwrap().items.len()
        ),
        (0, 0)
    );
    clinic.review(offer, Action::Reject, Some("Bruno's")).unwrap();
    let seen = format!(
        "{:?}",
        (
            gateway.documents().list(&ana, "ana", 9),
            gateway.ledger().audit(&ana, None, None, 999),
            gateway.reviews().contents(&ana, &[fact, offer])
        )
    );
    assert!(seen.contains("Ana Example") && !seen.contains("Bruno") && !seen.contains("Potassium"), "{seen}");
}

#[test]
fn an_impossible_birth_date_and_an_outdated_change_are_refused() {
    let clinic = Clinic::new();
    clinic.file(&hers(15));
    let version = Some(clinic.gateway.patients().overview(&clinic.reviewer, "ana").unwrap().version);
    let born = |year| {
        clinic.change_identity(IdentityChange {
            born: Some(jiff::civil::date(year, 1, 1)),
            version,
            ..Default::default()
        })
    };
    assert!(matches!((born(2999), born(1985), born(1986)), (Err(Error::Invalid(_)), Ok(()), Err(Error::Stale(_)))));
}
