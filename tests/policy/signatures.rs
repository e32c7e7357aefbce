//! Modules that the real cosign has signed, and a registry that rations pulls.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use tenon_policy::sources::Keys;
use tenon_policy::sources::oci::{Artifact, Polled};
use tenon_tests::registry::{Registry, Signer};

use super::support::assert_has;

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

fn pull(reference: &str, signers: &[&Signer]) -> Result<Vec<u8>, String> {
    let keys: Vec<u8> = signers.iter().flat_map(|it| std::fs::read(it.public_key()).unwrap()).collect();
    block_on(Artifact::new(reference.trim_start_matches("oci://")).unwrap().pull(&Keys::from_pem(&keys).unwrap()))
}

#[test]
fn only_what_one_of_the_keys_has_signed_is_pulled_in_either_format() {
    let (ours, theirs) = (Signer::generate(), Signer::generate());
    for as_bundle in [false, true] {
        let registry = Registry::start();
        let (pinned, tag) = (registry.push("builtin:pricing", "shop/it:live"), registry.reference("shop/it:live"));
        let assert_refused =
            |keys| assert_has(&pull(&tag, keys).unwrap_err(), "none of the platform's keys has signed");
        let (only_ours, both) = ([&ours], [&ours, &theirs]);
        assert_refused(&only_ours);
        theirs.sign(&pinned, as_bundle);
        assert_refused(&only_ours);
        assert_eq!(pull(&tag, &both).unwrap(), tenon_policy::sources::built_in("pricing").unwrap());
        ours.sign(&pinned, as_bundle);
        pull(&tag, &only_ours).unwrap();

        // Whoever can write to the registry can also copy a signature to another module.
        let other = registry.push("builtin:instance-filter", "shop/it:live");
        assert_refused(&only_ours);
        registry.copy_signatures("shop/it", &pinned, &other);
        assert_refused(&only_ours);
        pull(&pinned, &only_ours).unwrap();
    }
}

#[test]
fn a_file_with_no_public_key_is_refused() {
    let private = std::fs::read(Signer::generate().public_key().with_extension("key")).unwrap();
    for text in [&private[..], b"", b"-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n"] {
        assert_has(&Keys::from_pem(text).err().unwrap(), "give cosign.pub");
    }
}

#[test]
fn a_registry_that_answers_429_is_left_alone() {
    let (listener, (note, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let artifact = Artifact::new(&format!("{}/shop/it:live", listener.local_addr().unwrap())).unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            note.send(head.count()).unwrap();
            let body = r#"{"errors": [{"code": "TOOMANYREQUESTS", "message": "slow down"}]}"#;
            _ = write!(stream, "HTTP/1.1 429 No\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        }
    });
    let mut polled = Polled::default();
    let mut poll = || {
        assert_has(&block_on(artifact.poll(None, &Keys::default(), &mut polled)).unwrap_err(), "too many requests");
        requests.try_iter().count()
    };
    assert!(poll() > 0);
    assert_eq!(poll(), 0);
}
