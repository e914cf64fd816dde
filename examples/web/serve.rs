//! Generates a module's JavaScript bindings, and serves the page on the loopback interface.
//!
//! `serve MODULE.wasm` runs until it is interrupted. `serve MODULE.wasm PAGE BROWSER [FLAGS...]`
//! opens the page with that command, prints its report, and exits with its verdict.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Everything that is served: each path and its contents.
type Site = Vec<(&'static str, Vec<u8>)>;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args_os().skip(1);
    let module = arguments.next().ok_or("usage: serve MODULE.wasm [PAGE BROWSER [FLAGS...]]")?;
    let site = Arc::new(site(Path::new(&module))?);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = listener.local_addr()?;
    let (sender, reports) = mpsc::channel();
    let server = thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            let (site, sender) = (Arc::clone(&site), sender.clone());
            // A browser opens spare connections and says nothing on them.
            thread::spawn(move || answer(connection, &site, &sender));
        }
    });

    let (Some(page), Some(browser)) = (arguments.next(), arguments.next()) else {
        println!("open http://{address}/index.html");
        println!("or, for the benchmark, http://{address}/test/index.html?bench");
        return server.join().map_err(|_| "the server stopped".into());
    };
    let page = format!("http://{address}/{}", page.display());
    let started = Command::new(&browser).args(arguments).arg(page).spawn();
    let mut browser = started.map_err(|error| format!("{}: {error}", browser.display()))?;
    let start = Instant::now();
    let report = loop {
        if let Ok(report) = reports.recv_timeout(Duration::from_millis(200)) {
            break report;
        } else if let Some(status) = browser.try_wait()? {
            break format!("FAILED the browser ended early, with {status}");
        } else if start.elapsed() > TIME_LIMIT {
            break format!("FAILED no report within {TIME_LIMIT:?}");
        }
    };
    browser.kill()?;
    browser.wait()?;
    let count = |word| report.lines().filter(|line| line.starts_with(word)).count();
    let (passed, failed) = (count("ok"), count("FAILED"));
    println!("{report}\n{passed} passed, {failed} failed");
    if passed > 0 && failed == 0 { Ok(()) } else { Err("the web test failed".into()) }
}

fn site(module: &Path) -> Result<Site, Box<dyn Error>> {
    let (bindings, sources) = (module.with_file_name("pkg"), Path::new(env!("CARGO_MANIFEST_DIR")));
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).web(true)?.omit_default_module_path(false).generate(&bindings)?;
    let paths = [
        "index.html",
        "test/index.html",
        "test/test.js",
        "test/bench.js",
        "pkg/tiles.js",
        "pkg/tiles_bg.wasm",
    ];
    let load = |path: &'static str| {
        let file = path.strip_prefix("pkg/").map_or(sources.join(path), |name| bindings.join(name));
        Ok((path, fs::read(file)?))
    };
    paths.into_iter().map(load).collect()
}

fn answer(
    mut connection: TcpStream,
    site: &Site,
    reports: &mpsc::Sender<String>,
) -> io::Result<()> {
    let mut request = BufReader::new(&connection);
    let lines = (&mut request).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
    if path == "/report" {
        let length =
            |line: &String| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
        let mut report = String::new();
        request.take(head.iter().find_map(length).unwrap_or(0)).read_to_string(&mut report)?;
        return reports.send(report).map_err(io::Error::other);
    }
    let Some((name, body)) = site.iter().find(|(name, _)| path.strip_prefix('/') == Some(name))
    else {
        return connection.write_all(b"HTTP/1.0 404 Not Found\r\n\r\n");
    };
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        _ => "text/html",
    };
    // Only an isolated page gets a clock fine enough for the benchmark.
    let isolation =
        "Cross-Origin-Opener-Policy: same-origin\r\nCross-Origin-Embedder-Policy: require-corp";
    write!(connection, "HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n{isolation}\r\n\r\n")?;
    connection.write_all(body)
}
