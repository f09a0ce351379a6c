//! Sets a row's collection date, and whether it is an earlier result.

use jiff::civil::{Date, Time};

use super::calendar::Calendar;
use super::draft::Draft;
use crate::dates::{PrintedDate, time_of_day};
use crate::layout::codes::{COLUMN_UNCLEAR, DATE_ORDER_UNSETTLED};
use crate::tokens::Token;
use crate::{DateOrder, Finding, Row};

/// Sets the row's date and time, and returns the token that they came from.
pub(crate) fn set_date<'a>(row: &mut Row, draft: &Draft<'a>, calendar: &Calendar<'a>) -> Option<Token<'a>> {
    let reading = &draft.reading;
    let labelled = calendar.collected_at((draft.page, reading.value.baseline())).map(|stamp| (stamp.token, stamp.date));
    let with_date = |token: Token<'a>| Some((token, token.date()?));
    let titled = reading.column.as_ref().and_then(|column| column.date).and_then(with_date);
    let day = |date: &PrintedDate| calendar.readings(date);
    let (token, date) = match (draft.date, titled) {
        _ if reading.previous => {
            row.earlier = true;
            reading.date.and_then(with_date).or(titled)?
        }
        (_, Some(titled)) if draft.series.len() > 1 => {
            let columns = || draft.series.iter().filter_map(Token::date);
            if let Some((later, _)) = labelled.filter(|own| columns().all(|column| day(&column) < day(&own.1))) {
                let message = format!("the row may be of the sample of {}, and not of its column's date", later.text());
                row.findings.push(COLUMN_UNCLEAR.says(message));
            }
            match is_earlier(&titled.1, &draft.series, &calendar.orders) {
                Some(earlier) => row.earlier = earlier,
                None => row.findings.push(COLUMN_UNCLEAR.says(format!(
                    "whether {} is the latest column depends on the order of day, month and year",
                    titled.0.text()
                ))),
            }
            titled
        }
        (Some((own, true)), _) => with_date(own)?,
        // An unlabelled date may be the day of the result, which is never before the collection.
        (own, titled) => match (own.and_then(|(own, _)| with_date(own)).or(titled), labelled) {
            (Some(own), Some(labelled)) if day(&own.1) >= day(&labelled.1) => labelled,
            (Some(own), None) if titled.is_some() && calendar.is_other_date(&own.1) => return None,
            (own, labelled) => own.or(labelled)?,
        },
    };
    let date = match draft.time.map(|(time, is_labelled)| (time_of_day(time.text()), is_labelled)) {
        // An unlabelled time may be that of the sample or of the result, so it is dropped.
        Some((time, is_labelled)) if time != date.time => date.at(time.filter(|_| is_labelled)),
        _ => date,
    };
    (row.collected, row.collected_time) = match calendar.settled(&date) {
        Some(day) => (Some(day), date.time),
        None => {
            row.findings.push(unsettled(token.text(), &day(&date)));
            (row.possible_dates, row.possible_time) = (day(&date), date.time);
            (None, None)
        }
    };
    Some(token)
}

fn unsettled(printed: &str, readings: &[Date]) -> Finding {
    let readings: Vec<String> = readings.iter().map(Date::to_string).collect();
    DATE_ORDER_UNSETTLED.says(format!("the page has {printed}, which is {}", readings.join(" or "))).on("collected")
}

/// Whether another column has a later date. Every possible date order must agree or, failing that, every order that
/// keeps the columns sorted.
fn is_earlier(date: &PrintedDate, series: &[Token<'_>], orders: &[DateOrder]) -> Option<bool> {
    let under = |order: DateOrder| {
        let moment = |date: &PrintedDate| -> (Option<Date>, Option<Time>) { (date.settled(Some(order)), date.time) };
        let moments: Vec<_> = series.iter().filter_map(Token::date).map(|date| moment(&date)).collect();
        (moments.iter().any(|other| *other > moment(date)), moments.is_sorted() || moments.iter().rev().is_sorted())
    };
    let answers: Vec<(bool, bool)> = orders.iter().map(|order| under(*order)).collect();
    let agreed = |sorted_only: bool| {
        let mut earlier = answers.iter().filter(|(_, sorted)| *sorted || !sorted_only).map(|(earlier, _)| *earlier);
        earlier.next().filter(|first| earlier.all(|other| other == *first))
    };
    agreed(false).or_else(|| agreed(true))
}
