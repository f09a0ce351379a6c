use chartgate_drugs::Formulary;

fn rules_between(one: &str, other: &str) -> Vec<&'static str> {
    Formulary::built_in().interactions(one).iter().filter(|it| it.partner == other).map(|it| it.rule).collect()
}

#[test]
fn rules_join_their_two_sides_only() {
    assert_eq!(rules_between("digoxin", "amiodarone"), ["twinguard-1"]);
    assert_eq!(rules_between("warfarin", "apixaban"), ["twinguard-2"]);
    assert_eq!(rules_between("pantoprazole", "atazanavir"), ["onc-4"]);
    assert_eq!(rules_between("simvastatin", "clarithromycin"), ["onc-25"]);
    assert_eq!(rules_between("sotalol", "amiodarone"), ["onc-21"]);
    assert_eq!(rules_between("rivaroxaban", "apixaban"), ["anticoagulants"]);
    assert_eq!(rules_between("enoxaparin", "dabigatran"), ["anticoagulants"]);
    assert_eq!(rules_between("dexlansoprazole", "atazanavir"), ["onc-4"]);
    assert!(rules_between("heparin", "warfarin").is_empty());
    assert!(rules_between("simvastatin", "lovastatin").is_empty());
    assert!(rules_between("amiodarone", "amiodarone").is_empty());
}

#[test]
fn interactions_are_symmetric_and_every_rule_has_some() {
    let formulary = Formulary::built_in();
    let mut unused = formulary.rules().to_vec();
    assert_eq!(unused.len(), 18);
    for ingredient in formulary.ingredients() {
        for interaction in formulary.interactions(ingredient.name()) {
            assert!(rules_between(interaction.partner, ingredient.name()).contains(&interaction.rule));
            assert!(!interaction.description.is_empty());
            unused.retain(|&rule| rule != interaction.rule);
        }
    }
    assert_eq!(unused, [""; 0]);
}
