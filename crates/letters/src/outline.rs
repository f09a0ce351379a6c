//! Paragraphs and tables to headings, sentences and rows, each in its section.

use std::ops::Range;
use std::sync::Arc;

use chartgate_evidence::claim::Kind;

use crate::grammar::{self, Column, dates, results};
use crate::headings::{Heading, Moment, Topic, column_titled};
use crate::layout::{Block, Style};
use crate::text::Text;
use crate::tokens::Token;
use crate::vocabulary::Sense;

const HEADING_TOKENS_MAX: usize = 9;

/// A heading, a sentence or a row.
#[derive(Debug)]
pub struct Part {
    pub tokens: Range<usize>,
    pub form: Form,
    /// What the headings over it say together.
    pub section: Heading,
    /// The part that is its nearest heading.
    pub heading: Option<usize>,
    /// It starts a paragraph that has white space above it.
    pub apart: bool,
}

#[derive(Debug)]
pub enum Form {
    /// A `minor` heading divides a section. An `inline` one has its text on the same line, close under the last.
    Heading {
        minor: bool,
        inline: bool,
    },
    /// `first` in its paragraph or after its label. `resumes` a numbered list after what stood under the last item.
    Sentence {
        style: Style,
        first: bool,
        resumes: bool,
    },
    Row {
        titles: Arc<[(Column, Range<usize>)]>,
        cells: Vec<Range<usize>>,
    },
}

/// A heading that later ones may stand under.
#[derive(Clone, Copy)]
struct Open {
    section: Heading,
    part: usize,
    /// The size of its type, whether it is bold, and whether it is in capitals. `None` for a subheading or a label.
    rank: Option<(u32, bool, bool)>,
    is_label: bool,
    /// It comes before every understood heading, as a letterhead or a title does.
    is_title: bool,
}

#[derive(Default)]
struct Outline {
    parts: Vec<Part>,
    open: Vec<Open>,
    /// The next number of a numbered list, and the headings over that list.
    series: Option<(u8, Vec<Open>)>,
    has_section: bool,
}

pub fn parts(blocks: &[Block<'_>], text: &mut Text) -> Vec<Part> {
    let mut outline = Outline::default();
    for block in blocks {
        match block {
            Block::Paragraph(paragraph) => {
                text.print(&paragraph.marker);
                let tokens = text.add(&paragraph.words);
                let first = outline.parts.len();
                outline.add_paragraph(text, tokens, paragraph.style);
                if let Some(part) = outline.parts.get_mut(first) {
                    part.apart = paragraph.style.apart;
                }
            }
            Block::Table(table) => {
                let titles: Vec<_> = table.titles.iter().map(|title| text.add(title)).collect();
                let titles: Arc<[_]> =
                    titles.into_iter().map(|it| (column_titled(&text.show(&text.tokens[it.clone()])), it)).collect();
                for row in &table.rows {
                    let start = text.tokens.len();
                    let cells = row.iter().map(|cell| text.add(cell)).collect();
                    outline.push(start..text.tokens.len(), Form::Row { titles: titles.clone(), cells });
                }
            }
        }
    }
    outline.parts
}

impl Outline {
    fn add_paragraph(&mut self, text: &Text, range: Range<usize>, style: Style) {
        let tokens = &text.tokens[range.clone()];
        if let Some(heading) = self.standing_alone(text, tokens, style) {
            self.series = None;
            return self.add_heading(text, range, heading, style, false);
        }
        let resumed = self.series.take_if(|(next, _)| style.number == Some(*next));
        let resumes = resumed.is_some();
        self.open = resumed.map_or_else(|| std::mem::take(&mut self.open), |(_, open)| open);
        if let Some(number) = style.number.filter(|number| resumes || *number == 1) {
            self.series = Some((number.saturating_add(1), self.open.clone()));
        }
        let (mut at, mut first, mut aside) = (range.start, true, None);
        while at < range.end {
            let rest = &text.tokens[at..range.end];
            if rest[0].is_mark(",;") || rest[0].is_number() && rest[0].ends_sentence && rest[0].text.len() <= 2 {
                at += 1;
            } else if let Some((length, heading)) = self.label(text, rest) {
                aside = heading.filter(|heading| heading.is_aside);
                if aside.is_none() {
                    self.series.take_if(|_| heading.is_some_and(|it| it.kind().is_some()) && !style.marked);
                    self.add_heading(text, at..at + length, heading, style, true);
                }
                (at, first) = (at + length, true);
            } else {
                let starts_label =
                    |at: usize| rest[at].starts_line && rest[at].capital && self.label(text, &rest[at..]).is_some();
                let length =
                    (1..rest.len()).find(|at| rest[at - 1].ends_sentence || starts_label(*at)).unwrap_or(rest.len());
                self.push(at..at + length, Form::Sentence { style, first, resumes: resumes && first });
                if let Some((part, aside)) = self.parts.last_mut().zip(aside) {
                    part.section = aside;
                }
                (at, first) = (at + length, false);
            }
        }
        // The lines after `Stopped: warfarin` may or may not be stopped too.
        let has_text = !self.follows_heading();
        let is_over = |open: &&mut Open| {
            has_text && open.is_label && open.rank.is_none() && open.section.kind() != Some(Kind::Lab)
        };
        if let Some(open) = self.open.last_mut().filter(is_over) {
            open.section = Heading::default();
        }
    }

    /// `Some(None)` for a paragraph that looks like a heading and is not understood.
    fn standing_alone(&self, text: &Text, tokens: &[Token], style: Style) -> Option<Option<Heading>> {
        let (last, inner) = tokens.split_last()?;
        if tokens.len() > 2 * HEADING_TOKENS_MAX || inner.iter().any(|token| token.is_mark(":") || token.ends_sentence)
        {
            return None;
        }
        // Two headings side by side stand over two columns of text, which cannot be told apart.
        let is_pair = |at: usize| text.follows_gap(&tokens[at]) && Heading::read(&tokens[..at]).is_some();
        if (1..tokens.len()).any(is_pair) && Heading::read(tokens).is_some() {
            return Some(None);
        }
        let has_colon = last.is_mark(":");
        let stands_out = style.bold || is_in_capitals(&text.show(tokens));
        match self.known(text, tokens) {
            // Straight after an item, `Stopped` may be said of that item.
            Some(heading) if heading.topic.is_none() && !(has_colon || style.apart || self.follows_heading()) => {
                (style.bold && (heading.status.is_none() || self.follows_row())).then_some(Some(heading))
            }
            Some(heading) => {
                (!style.marked || has_colon || stands_out || heading.kind() == Some(Kind::Lab)).then_some(Some(heading))
            }
            None if has_colon => (!self.starts_item(text, tokens)).then_some(None),
            None => {
                let names_thing = tokens.iter().any(|token| {
                    token.is_drug() || token.is_condition() || !token.is_word() && !token.is_mark("/&(),-")
                });
                let is_short = tokens.len() <= HEADING_TOKENS_MAX && !last.ends_sentence;
                let is_item = names_thing || self.starts_item(text, tokens) || style.marked;
                (stands_out && is_short && !is_item && (style.bold || style.apart)).then_some(None)
            }
        }
    }

    /// A heading at the start of its text, with its length and, if it is understood, its meaning.
    fn label(&self, text: &Text, tokens: &[Token]) -> Option<(usize, Option<Heading>)> {
        let near = &tokens[..tokens.len().min(HEADING_TOKENS_MAX + 1)];
        let end = (1..near.len())
            .take_while(|at| !near[at - 1].ends_sentence)
            .find(|at| near[*at].is_mark(":") || text.follows_gap(&near[*at]))?;
        let (label, has_colon) = (&near[..end], near[end].is_mark(":"));
        let (length, heading) = (end + usize::from(has_colon), self.known(text, label));
        if !has_colon {
            return heading.filter(|heading| heading.topic.is_some()).map(|heading| (length, Some(heading)));
        }
        let is_field = matches!(label, [only] if only.is(Sense::Label))
            && self.section().kind().is_some()
            && heading.is_none_or(|it| {
                it.topic.is_none() && (it.status.is_none() || dates::date(text, &tokens[length..]).is_some())
            });
        let is_time =
            label[end - 1].is_number() && tokens.get(length).is_some_and(|next| next.is_number() && next.joined);
        let is_item = heading.is_none()
            && (self.starts_item(text, label) || label.iter().any(|it| !it.is_word() && !it.is_mark("/&(),-")));
        (!is_field && !is_time && !is_item).then_some((length, heading))
    }

    fn known(&self, text: &Text, tokens: &[Token]) -> Option<Heading> {
        let is_panel =
            || self.open.iter().any(|open| open.section.kind() == Some(Kind::Lab)) && results::is_panel(text, tokens);
        // `As follows:` only introduces the list.
        let is_lead = |it: &Token| {
            it.is_any(&[Sense::LeadIn, Sense::All])
                || it.value(Sense::Affirm) == Some("")
                || it.value(Sense::DrugGroup) == Some("")
                || it.is_mark(":")
        };
        let is_introduction = self.follows_heading() && tokens.iter().all(is_lead);
        Heading::read(tokens).or_else(|| (is_introduction || is_panel()).then(Heading::default))
    }

    fn starts_item(&self, text: &Text, tokens: &[Token]) -> bool {
        let kind = self.section().kind();
        let is_topic = |token: &Token| Heading::read(std::slice::from_ref(token)).is_some_and(|it| it.topic.is_some());
        let own = tokens.split(|token| token.is_mark(":")).next().unwrap_or_default();
        results::test_named(text, own).is_some_and(|(length, _)| length == own.len())
            || kind.is_some_and(|kind| grammar::starts_with_name(kind, text, tokens))
                && !tokens.iter().any(is_topic)
                && (kind != Some(Kind::Diagnosis) || !tokens.iter().any(Token::is_unknown))
    }

    fn add_heading(
        &mut self,
        text: &Text,
        tokens: Range<usize>,
        heading: Option<Heading>,
        style: Style,
        is_label: bool,
    ) {
        let own = &text.tokens[tokens.clone()];
        let is_numbered = own.iter().any(|token| token.is_mark("#"));
        let in_capitals = is_in_capitals(&text.show(own));
        // A line with gaps is the titles of a table that was not recognised, and ranks over no section.
        let has_gaps = heading.is_none() && own.iter().skip(1).any(|token| text.follows_gap(token));
        let is_minor = is_numbered || has_gaps || heading.map_or(is_label && !in_capitals, |it| it.topic.is_none());
        let rank = (!is_minor).then_some((style.size.round() as u32, style.bold, in_capitals));
        let just_above = self.open.last().copied().filter(|_| self.follows_heading());
        while self
            .open
            .pop_if(|open| match (open.rank, rank) {
                (None, None) => {
                    open.is_label
                        || !(is_label || is_numbered)
                        || text.tokens[self.parts[open.part].tokens.clone()].iter().any(|it| it.is_mark("#"))
                }
                (above, own) => above <= own,
            })
            .is_some()
        {}
        let parent = self.section();
        let section = match heading {
            None => Heading::default(),
            Some(own) if is_minor => Heading {
                status: own.status.or(parent.status),
                moment: own.moment.or(parent.moment),
                topic: parent
                    .topic
                    .filter(|_| !own.is_plan && own.topic.is_none_or(|topic| Some(topic) == parent.topic)),
                ..parent
            },
            Some(own) => self
                .open
                .iter()
                .rev()
                .map(|it| (it, false))
                .chain(just_above.iter().map(|it| (it, true)))
                .fold(own, under),
        };
        self.has_section |= section.topic.is_some();
        // A title may be unknown, but not if it is someone's history or doubts what follows.
        let topics: Vec<Topic> = own.iter().filter_map(|it| Heading::read(std::slice::from_ref(it))?.topic).collect();
        let is_suspect = own.iter().any(|it| it.is_cue() && !it.is(Sense::Change))
            || !topics.is_empty() && !topics.iter().any(|it| matches!(it, Topic::List(_)));
        let is_title = !self.has_section && (heading.is_some() || !is_suspect);
        self.open.push(Open { section, part: self.parts.len(), rank, is_label, is_title });
        self.push(tokens, Form::Heading { minor: is_minor, inline: is_label && !style.apart });
    }

    fn follows_heading(&self) -> bool {
        self.parts.last().is_some_and(|part| matches!(part.form, Form::Heading { .. }))
    }

    fn follows_row(&self) -> bool {
        self.parts.last().is_some_and(|part| matches!(part.form, Form::Row { .. }))
    }

    fn section(&self) -> Heading {
        self.open.last().map(|open| open.section).unwrap_or_default()
    }

    fn push(&mut self, tokens: Range<usize>, form: Form) {
        self.parts.push(Part {
            tokens,
            form,
            section: self.section(),
            heading: self.open.last().map(|open| open.part),
            apart: false,
        });
    }
}

/// What a heading means under a greater one, or straight after another.
fn under(own: Heading, (parent, is_just_above): (&Open, bool)) -> Heading {
    let (above, is_dated) = (parent.section, matches!(own.moment, Some(Moment::Current | Moment::Discharge)));
    match above.topic {
        Some(Topic::Family) if !is_just_above || own.moment.is_none() => above,
        None if !parent.is_title && (is_just_above || !is_dated) && own.kind().is_some() => Heading::default(),
        _ if above.is_plan
            && !is_just_above
            && own.kind().is_some_and(|kind| kind != Kind::Medication && kind != Kind::Diagnosis) =>
        {
            Heading::default()
        }
        topic if topic == own.topic && own.status.is_none() && own.moment.is_none() => {
            Heading { is_vital_signs: own.is_vital_signs, ..above }
        }
        _ if above.moment == Some(Moment::Past) && !is_just_above && own.kind() != Some(Kind::Allergy) => {
            Heading { moment: own.moment.or(above.moment), ..own }
        }
        _ => own,
    }
}

fn is_in_capitals(text: &str) -> bool {
    text.chars().filter(|c| c.is_uppercase()).count() > 3 && !text.contains(char::is_lowercase)
}
