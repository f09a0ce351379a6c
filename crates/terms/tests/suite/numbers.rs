use chartgate_terms::Number;

fn number(text: &str) -> Number {
    Number::parse(text).expect(text)
}

#[test]
fn keeps_its_digits_and_compares_by_value() {
    assert_eq!(number("5.10").to_string(), "5.10");
    assert_eq!(number("5.10"), number("5.1"));
    assert_eq!(number("−3.4"), number("-3.40"));
    assert!(number("9.9") < number("10") && number("-1") < number(".5"));
}

#[test]
fn refuses_what_is_not_a_plain_decimal() {
    for text in ["", "-", ".", "5.", "1_0", "1,5", "1e3", " 1", "1.2.3", "--1", "NaN", "٣", &"9".repeat(29)] {
        assert_eq!(Number::parse(text), None, "{text}");
    }
}

#[test]
fn shifts_without_losing_digits() {
    assert_eq!(number("13.40").shifted(1).unwrap().to_string(), "134.0");
    assert_eq!(number("4.4").shifted(3).unwrap().to_string(), "4400");
    assert_eq!(number("250").shifted(-3).unwrap().to_string(), "0.250");
    assert_eq!([i32::MIN, -40, 40, i32::MAX].map(|power| number("1").shifted(power)), [None; 4]);
}

#[test]
fn whatever_parses_has_the_value_of_its_text() {
    let mut parsed = 0;
    for (seed, text) in
        crate::jumbles(&["0", "1", "9", "25", "000", "99999999999", ".", "-", "+", ",", "e", " ", "é"], 20_000)
    {
        let Some(number) = Number::parse(&text) else { continue };
        parsed += 1;
        let float: f64 = text.parse().unwrap();
        assert!((number.to_f64() - float).abs() <= float.abs() * 1e-12, "seed {seed}: {text}");
        assert_eq!(
            Number::parse(&number.to_string()).map(|again| (again, again.decimals())),
            Some((number, number.decimals()))
        );
    }
    assert!(parsed > 1000);
}
