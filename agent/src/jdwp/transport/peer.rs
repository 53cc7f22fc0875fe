//! Whose socket lies at the other end of a TCP connection within this machine.
//!
//! TCP carries no credentials, but Linux lists each socket with its owner.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};

/// Java clients reach an IPv4 address through an IPv6 socket.
const TABLES: [&str; 2] = ["/proc/self/net/tcp", "/proc/self/net/tcp6"];
const ESTABLISHED: &str = "01";

/// The user who has the socket at `peer` open, which is connected to `own`.
pub fn user(peer: SocketAddr, own: SocketAddr) -> Option<u32> {
    let tables = TABLES.into_iter().filter_map(|path| File::open(path).ok());
    let mut rows = tables.flat_map(|table| BufReader::new(table).lines().map_while(Result::ok));
    rows.find_map(|row| user_in(&row, peer, own))
}

fn user_in(row: &str, peer: SocketAddr, own: SocketAddr) -> Option<u32> {
    let columns: Vec<_> = row.split_whitespace().collect();
    let &[_, local, remote, state, _, _, _, user, _, inode, ..] = &columns[..] else { return None };
    // A socket that has been closed is listed as root's, whoever had it.
    let is_open = state == ESTABLISHED && inode != "0";
    (is_open && address(local)? == peer && address(remote)? == own).then(|| user.parse().ok())?
}

/// The address is written as 32-bit words in the machine's byte order.
fn address(text: &str) -> Option<SocketAddr> {
    let (host, port) = text.split_once(':')?;
    let number = u128::from_str_radix(host, 16).ok()?;
    let words = [96, 64, 32, 0].map(|shift| ((number >> shift) as u32).to_ne_bytes());
    let host = match host.len() {
        8 => IpAddr::from(words[3]),
        _ => IpAddr::from(<[u8; 16]>::try_from(words.as_flattened()).ok()?),
    };
    Some(SocketAddr::new(host.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_client_is_its_users_until_it_has_closed() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let own = listener.local_addr().unwrap();
        let client = TcpStream::connect(own).unwrap();
        let (_accepted, peer) = listener.accept().unwrap();
        assert_eq!(user(peer, own), Some(rustix::process::geteuid().as_raw()));
        drop(client);
        assert_eq!(user(peer, own), None);
    }

    #[test]
    fn only_the_clients_own_row_counts() {
        let [peer, own] = ["127.0.0.1:40000", "127.0.0.1:5005"].map(|text| text.parse().unwrap());
        let read = |local: &str, remote: &str| {
            let row = format!("7: {local} {remote} 01 0:0 00:0 0 1234 0 99 1 0 20 4 30 10 -1");
            user_in(&row, peer, own)
        };
        let mapped = "0000000000000000FFFF00000100007F";
        assert_eq!(read("0100007F:9C40", "0100007F:138D"), Some(1234));
        assert_eq!(read(&format!("{mapped}:9C40"), &format!("{mapped}:138D")), Some(1234));
        assert_eq!(read("0100007F:138D", "0100007F:9C40"), None);
        assert_eq!(read("0200007F:9C40", "0100007F:138D"), None);
    }
}
