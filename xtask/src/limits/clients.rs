//! How many clients may be there at once and how slow they may be, over HTTP and MLLP.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::site::{JSON, NDJSON, Route, Site, abridged};
use super::{ADMITTED, Attempt, Limit, MIB, padded, sample};

const DOCUMENTS: &str = "/v1/patients/p1/documents";
const SILENCE: &str = "no answer";
/// A request waits 10 seconds for its turn.
const TURN_SECONDS: u64 = 12;

pub(super) fn limits() -> Vec<Limit> {
    const BULK: [&str; 2] = [ADMITTED, "too many bulk requests"];
    const UPLOADS: [&str; 2] = [ADMITTED, "too many uploads"];
    const TOO_SLOW: [&str; 2] = [ADMITTED, "came too slowly"];
    vec![
        Limit::new("One source's bulk requests", 8, BULK, |site, count| bulk(site, count, count)).slow(TURN_SECONDS),
        Limit::new("Bulk requests", 16, BULK, |site, count| bulk(site, count, 8)).slow(TURN_SECONDS),
        Limit::new("One source's uploads", 16, UPLOADS, |site, count| uploads(site, count, count)).slow(TURN_SECONDS),
        Limit::new("Uploads", 32, UPLOADS, |site, count| uploads(site, count, 16)).slow(TURN_SECONDS),
        Limit::new("Large bodies together, MiB", 127, [ADMITTED, "too many large requests"], |site, size| {
            let route = site.route("filer", DOCUMENTS, "application/pdf")?;
            let mut unfinished = begun(site, &route, 100 * MIB)?;
            unfinished.write_all(&vec![0; 100 * MIB - 1])?;
            // For the server to take the last of it from the socket.
            sleep(Duration::from_millis(500));
            Ok(beside(vec![unfinished], route.attempt(super::documents::sized((size - 100) * MIB))?))
        })
        .refused_at(129)
        .memory_mb(700.0),
        Limit::new("Connections", 2048, [" 200 OK", SILENCE], |site, count| {
            site.serve(&[])?;
            let held = (1..count).map(|_| site.connect()).collect::<Result<Vec<_>>>()?;
            Ok(beside(held, Box::new(|site| ask(site.connect()?, b"GET /livez HTTP/1.0\r\n\r\n", 1))))
        }),
        Limit::new("A stall with --client-timeout 2, seconds", 1, TOO_SLOW, |site, seconds| {
            paced(site, 100, 50, Duration::from_secs(seconds as u64))
        })
        .refused_at(3)
        .slow(8),
        Limit::new("A trickle with --client-timeout 2, bytes a second", 1200, TOO_SLOW, |site, rate| {
            paced(site, 6 * rate, rate / 4, Duration::from_millis(250))
        })
        .refused_at(400)
        .slow(8),
        Limit::new("An MLLP frame, bytes", 16 * MIB, ["MSA|AA", "larger than 16777216 bytes"], |site, size| {
            let (address, frame) = (mllp(site)?, format!("\x0b{}\x1c\r", padded(sample::HL7, "", size)));
            Ok(Box::new(move |_| ask(TcpStream::connect(address)?, frame.as_bytes(), 60)))
        }),
        Limit::new("MLLP connections", 16, ["MSA|AA", SILENCE], |site, count| {
            let (address, frame) = (mllp(site)?, format!("\x0b{}\x1c\r", sample::HL7));
            let held = (1..count).map(|_| TcpStream::connect(&address)).collect::<Result<Vec<_>, _>>()?;
            Ok(beside(held, Box::new(move |_| ask(TcpStream::connect(address)?, frame.as_bytes(), 60))))
        }),
    ]
}

fn bulk(site: &mut Site, count: usize, per_source: usize) -> Result<Attempt> {
    crowd(site, "/v1/writes", count, per_source, format!("{}}}", sample::WRITE))
}

fn uploads(site: &mut Site, count: usize, per_source: usize) -> Result<Attempt> {
    crowd(site, DOCUMENTS, count, per_source, sample::REPORT.join("\n"))
}

/// All but the last request take their places and send nothing.
fn crowd(site: &mut Site, path: &str, count: usize, per_source: usize, body: String) -> Result<Attempt> {
    let route = |site: &mut Site, n| site.route(&format!("authoritative:source-{}", n / per_source), path, NDJSON);
    let held =
        (0..count - 1).map(|n| route(site, n).and_then(|route| begun(site, &route, 1))).collect::<Result<_>>()?;
    Ok(beside(held, route(site, count - 1)?.attempt(body)?))
}

/// The server asks for a body only once the request has its place.
fn begun(site: &Site, route: &Route, length: usize) -> Result<TcpStream> {
    let (mut stream, mut line) = (site.connect()?, String::new());
    stream.write_all(Route(format!("{}expect: 100-continue\r\n", route.0)).head(length).as_bytes())?;
    BufReader::new(&stream).read_line(&mut line)?;
    ensure!(line.contains("100 Continue"), "an earlier request got {line:?}");
    Ok(stream)
}

fn beside(held: Vec<TcpStream>, attempt: Attempt) -> Attempt {
    Box::new(move |site| attempt(site).inspect(|_| drop(held)))
}

/// A write of `size` bytes, in pieces with a pause between them.
fn paced(site: &mut Site, size: usize, piece: usize, pause: Duration) -> Result<Attempt> {
    site.serve(&["--client-timeout", "2"])?;
    let (head, body) = (site.route("authoritative", "/v1/writes", JSON)?.head(size), padded(sample::WRITE, "}", size));
    Ok(Box::new(move |site| {
        let mut stream = site.connect()?;
        stream.write_all(head.as_bytes())?;
        for piece in body.as_bytes().chunks(piece) {
            stream.write_all(piece)?;
            sleep(pause);
        }
        Ok(abridged(stream))
    }))
}

/// Starts the server, and returns where it takes MLLP.
fn mllp(site: &mut Site) -> Result<String> {
    let said = site.serve(&["--mllp", "0", "--mllp-token", &site.token("authoritative")?])?;
    let address = said.split_once("MLLP on ").and_then(|(_, rest)| rest.split_once(".\n"));
    Ok(address.context("the server named no MLLP address")?.0.to_owned())
}

fn ask(mut stream: TcpStream, request: &[u8], wait_seconds: u64) -> Result<String> {
    stream.set_read_timeout(Some(Duration::from_secs(wait_seconds)))?;
    // A server that has refused need not take the rest.
    let _ = stream.write_all(request).and_then(|()| stream.shutdown(Shutdown::Write));
    Ok(Some(abridged(stream)).filter(|answer| !answer.is_empty()).unwrap_or(SILENCE.into()))
}
