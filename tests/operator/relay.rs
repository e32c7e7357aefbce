//! Stands between Tenon and a test's API server, to do what a network or a busy server would.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;

use tenon_tests::process::connect;

pub enum Verdict {
    Pass,
    /// As a proxy answers `CONNECT`.
    Tunnel,
    Hang,
    /// With this HTTP status.
    Refuse(u16),
}

/// Returns its own port. It only ever connects to `upstream`, and `judge` sees the first line of each request.
pub fn relay(upstream: u16, judge: impl Fn(&str) -> Verdict + Send + Sync + 'static) -> u16 {
    let (listener, judge) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(judge));
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let judge = judge.clone();
            // A connection that breaks is the client's to notice.
            std::thread::spawn(move || drop(serve(client, upstream, &*judge)));
        }
    });
    port
}

fn serve(mut client: TcpStream, upstream: u16, judge: &dyn Fn(&str) -> Verdict) -> std::io::Result<()> {
    let (mut request, mut head) = (BufReader::new(client.try_clone()?), String::new());
    while request.read_line(&mut head)? > "\r\n".len() {}
    let Some((line, headers)) = head.split_once("\r\n") else { return Ok(()) };
    let server = match judge(line) {
        Verdict::Hang => return std::io::copy(&mut request, &mut std::io::sink()).map(drop),
        Verdict::Refuse(code) => {
            let body = format!(r#"{{"kind": "Status", "status": "Failure", "message": "refused", "code": {code}}}"#);
            return write!(
                client,
                "HTTP/1.1 {code} No\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
        }
        Verdict::Tunnel => {
            write!(client, "HTTP/1.1 200 OK\r\n\r\n")?;
            connect(upstream)
        }
        // Each request has a connection of its own, so that each is judged.
        Verdict::Pass => {
            let mut server = TcpStream::connect(("127.0.0.1", upstream))?;
            server.write_all(format!("{line}\r\nConnection: close\r\n{headers}").as_bytes())?;
            server
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| std::io::copy(&mut request, &mut &server).and_then(|_| server.shutdown(Shutdown::Both)));
        std::io::copy(&mut &server, &mut &client).and_then(|_| client.shutdown(Shutdown::Both))
    })
}
