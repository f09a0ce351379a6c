//! Reads a set of files twice: first for the patients, medications and specimens that others refer to, then for the rest.

use std::io;
use std::ops::ControlFlow;

use chartgate_core::Write;

use crate::fhir::{self, Directory, Scope, Setting};
use crate::input::{Format, Input, Opened};
use crate::json::{self, Piece};
use crate::options::{Emit, Options};
use crate::{Found, Item, Place, hl7, table};

/// Hands every item of `inputs` to `each`, a patient always before their writes.
pub fn read(inputs: &[Input], options: &Options, mut each: impl FnMut(Found) -> ControlFlow<()>) {
    let mut directory = Directory::for_files(options.test_data);
    let mut stopped = false;
    for surveying in [true, false] {
        for (index, input) in inputs.iter().enumerate() {
            let opened = input.open(options.encoding, !surveying);
            let in_message = opened.as_ref().is_ok_and(|opened| opened.format == Format::Hl7);
            let mut emit = |place, name, item| {
                stopped = stopped || each(Found { input: index, in_message, place, name, item }).is_break();
                if stopped { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
            };
            let mut pass = Pass { directory: &mut directory, options, index, surveying, emit: &mut emit };
            // An error in the first pass recurs in the second, and is reported then.
            if let Err(error) = opened.and_then(|opened| pass.file(input, opened))
                && !surveying
            {
                emit(Place::File, None, Item::error(error.to_string())).ok();
            }
            if stopped {
                return;
            }
        }
    }
}

/// How deep bundles may lie within bundles.
const NESTING_MAX: u8 = 4;

struct Pass<'a, 'e> {
    directory: &'a mut Directory,
    options: &'a Options,
    index: usize,
    surveying: bool,
    emit: &'a mut Emit<'e>,
}

impl Pass<'_, '_> {
    fn file(&mut self, input: &Input, opened: Opened) -> io::Result<()> {
        match opened.format {
            Format::Json | Format::JsonLines => self.json(opened),
            _ if self.surveying => Ok(()),
            Format::Hl7 => hl7::read(opened.reader, self.options, self.emit),
            Format::Table | Format::Workbook => table::read(input, opened, self.options, self.emit),
        }
    }

    fn json(&mut self, opened: Opened) -> io::Result<()> {
        let (file, mut objects) = (self.index, 0);
        json::split(opened, &mut |place, piece| match piece {
            Piece::Object(json) => {
                objects += 1;
                let setting = Setting { scope: Scope::File(file), ..self.setting() };
                self.object(&place, json, &setting, Scope::Inner(file, objects), 0)
            }
            Piece::Entry(bundle, json) => self.entry(&place, json, Scope::Bundle(file, bundle), 0),
            Piece::Bundle(bundle, json) => {
                self.directory.learn_labels(json, Scope::Bundle(file, bundle));
                Ok(())
            }
            Piece::Damaged(why) => self.report(&place, None, Item::error(why)),
        })
    }

    /// Reads one write or resource. If it is a bundle, `inner` is the scope of its entries.
    fn object(&mut self, place: &Place, json: &str, setting: &Setting<'_>, inner: Scope, depth: u8) -> io::Result<()> {
        let kind = match fhir::resource_type(json) {
            Ok(kind) => kind,
            Err(why) => return self.report(place, None, Item::error(why)),
        };
        match kind.as_deref() {
            Some("Bundle") if depth < NESTING_MAX => match fhir::bundle_entries(json) {
                Ok(entries) if entries.is_empty() => self.report(place, None, Item::skip("the bundle has no entries")),
                Ok(entries) => {
                    self.directory.learn_labels(json, inner);
                    entries.iter().try_for_each(|entry| self.entry(place, entry.get(), inner, depth + 1))
                }
                Err(why) => self.report(place, None, Item::error(why)),
            },
            Some("Bundle") => self.report(place, None, Item::error("bundles lie too deep within bundles")),
            Some("Patient" | "Medication") if self.surveying => {
                let (name, item) = self.directory.learn(json, setting);
                (self.emit)(place.clone(), name, item)
            }
            Some(kind) if self.surveying => {
                self.directory.learn_sample(json, kind, setting);
                Ok(())
            }
            None if self.surveying => Ok(()),
            Some("Patient" | "Medication") => Ok(()),
            Some(_) => {
                let items = self.directory.read(json, setting);
                items.into_iter().try_for_each(|(name, item)| self.report(place, name, item))
            }
            None if matches!(setting.scope, Scope::File(_)) => {
                let write = Write::from_json_for(json.as_bytes(), setting.patient);
                self.report(place, None, write.map_or_else(|why| Item::error(why.to_string()), Item::write))
            }
            None => self.report(place, None, Item::error("the entry's resource has no resourceType")),
        }
    }

    fn entry(&mut self, place: &Place, json: &str, scope: Scope, depth: u8) -> io::Result<()> {
        let entry = match fhir::Entry::parse(json) {
            Ok(entry) => entry,
            Err(why) => return self.report(place, None, Item::error(why)),
        };
        let setting = Setting { scope, full_url: entry.full_url.as_deref(), ..self.setting() };
        self.directory.learn_base(&setting);
        match entry.resource {
            Some(resource) => self.object(place, resource.get(), &setting, scope, depth),
            None => self.report(place, None, entry.without_resource()),
        }
    }

    fn report(&mut self, place: &Place, name: Option<String>, item: Item) -> io::Result<()> {
        if self.surveying { Ok(()) } else { (self.emit)(place.clone(), name, item) }
    }
}

impl<'a> Pass<'a, '_> {
    fn setting(&self) -> Setting<'a> {
        Setting { patient: self.options.patient.as_deref(), ..Setting::default() }
    }
}
