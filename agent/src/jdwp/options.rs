//! The text after `-agentlib:jdwp=`.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use ipnet::IpNet;

use super::error::Error;

const NAMES: &str =
    "transport, address, server, suspend, timeout, allow, quiet, onthrow, onuncaught and launch";

#[derive(Debug, PartialEq)]
pub struct Options {
    pub address: Address,
    /// Whether to listen for debuggers, and not to connect to one.
    pub is_server: bool,
    pub suspend: bool,
    pub quiet: bool,
    pub lists_virtual_threads: bool,
    pub timeout: Option<Duration>,
    pub allow: Allowed,
    /// The dotted name of an exception class whose first throw starts the server.
    pub on_throw: Option<String>,
    pub on_uncaught: bool,
    /// A program and its arguments, to run when the server starts.
    pub launch: Option<Vec<String>>,
}

/// Which debuggers a listener lets in.
#[derive(Clone, Debug, PartialEq)]
pub enum Allowed {
    Anyone,
    Networks(Vec<IpNet>),
    /// Those on this machine that run as this user.
    User(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub host: Host,
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Host {
    /// `*`: every interface.
    Any,
    Named(String),
}

impl Address {
    /// JDWP has no authentication, so a bare port stays on this machine.
    fn loopback(port: u16) -> Self {
        Self { host: Host::Named("127.0.0.1".into()), port }
    }

    /// How this machine reaches a listener that was bound to this address and was given `port`.
    pub fn reached_at(&self, port: u16) -> Self {
        match &self.host {
            Host::Any => Self::loopback(port),
            host => Self { host: host.clone(), port },
        }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
        let port = port
            .parse()
            .map_err(|_| format!("address={text} does not end in a port from 0 to 65535"))?;
        Ok(match host.trim_start_matches('[').trim_end_matches(']') {
            "" => Self::loopback(port),
            "*" => Self { host: Host::Any, port },
            name => Self { host: Host::Named(name.into()), port },
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.host {
            Host::Any => write!(formatter, "*:{}", self.port),
            Host::Named(name) if name.contains(':') => write!(formatter, "[{name}]:{}", self.port),
            Host::Named(name) => write!(formatter, "{name}:{}", self.port),
        }
    }
}

impl Options {
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::from_pairs(text).map_err(Error::Option)
    }

    /// Whether the server waits for an exception before it starts.
    pub fn is_deferred(&self) -> bool {
        self.on_throw.is_some() || self.on_uncaught
    }

    fn from_pairs(text: &str) -> Result<Self, String> {
        let mut options = Self {
            address: Address::loopback(0),
            is_server: false,
            suspend: true,
            quiet: false,
            lists_virtual_threads: false,
            timeout: None,
            allow: Allowed::Anyone,
            on_throw: None,
            on_uncaught: false,
            launch: None,
        };
        let mut has_transport = false;
        let mut rest = text;
        while !rest.is_empty() {
            let (name, value);
            (name, value, rest) = split_pair(rest)?;
            has_transport |= name == "transport";
            options.set(name, value)?;
        }
        if !has_transport {
            return Err("transport=dt_socket is missing".into());
        }
        if !options.is_server && (options.address.port == 0 || options.address.host == Host::Any) {
            return Err(
                "without server=y, address= must give the host and port of a listening debugger"
                    .into(),
            );
        }
        if !options.is_server && options.allow != Allowed::Anyone {
            return Err("allow= needs server=y".into());
        }
        Ok(options)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let flag = || match value {
            "y" => Ok(true),
            "n" => Ok(false),
            _ => Err(format!("{name}= takes y or n, not {value:?}")),
        };
        match name {
            "transport" if value == "dt_socket" => {}
            "transport" => return Err(format!("the only transport is dt_socket, not {value:?}")),
            "address" => self.address = Address::parse(value)?,
            "server" => self.is_server = flag()?,
            "suspend" => self.suspend = flag()?,
            "quiet" => self.quiet = flag()?,
            "timeout" => {
                let millis = value
                    .parse()
                    .map_err(|_| format!("timeout= takes milliseconds, not {value:?}"))?;
                self.timeout = (millis > 0).then(|| Duration::from_millis(millis));
            }
            "allow" if value == "*" => self.allow = Allowed::Anyone,
            "allow" => {
                self.allow =
                    Allowed::Networks(value.split('+').map(network).collect::<Result<_, _>>()?)
            }
            "onthrow" => self.on_throw = Some(value.into()),
            "onuncaught" => self.on_uncaught = flag()?,
            "launch" => {
                let words = shlex::split(value).filter(|words| !words.is_empty());
                self.launch =
                    Some(words.ok_or_else(|| format!("launch= takes a command, not {value:?}"))?);
            }
            "mutf8" if flag()? => {
                return Err("mutf8=y is not supported: strings are sent as standard UTF-8".into());
            }
            "includevirtualthreads" => self.lists_virtual_threads = flag()?,
            // These ask for what Fathom does anyway, or mean nothing to it.
            "mutf8" | "strict" | "stdalloc" => _ = flag()?,
            _ => return Err(format!("{name:?} is unknown; the options are {NAMES}")),
        }
        Ok(())
    }
}

/// Splits off `name=value,`. A value in quotes may hold commas.
fn split_pair(text: &str) -> Result<(&str, &str, &str), String> {
    let first = text.split(',').next().unwrap_or(text);
    let Some((name, bare)) = first.split_once('=') else {
        return Err(format!("{first:?} is not NAME=VALUE; the options are {NAMES}"));
    };
    let after = &text[name.len() + 1..];
    let (value, rest) = match after.chars().next() {
        Some(quote @ ('"' | '\'')) => after[1..]
            .split_once(quote)
            .ok_or_else(|| format!("the value of {name}= has no closing quote"))?,
        _ => after.split_at(bare.len()),
    };
    match rest.strip_prefix(',') {
        _ if value.is_empty() => Err(format!("{name}= has no value")),
        Some(rest) => Ok((name, value, rest)),
        None if rest.is_empty() => Ok((name, value, rest)),
        None => Err(format!("a comma must follow the quoted value of {name}=")),
    }
}

fn network(text: &str) -> Result<IpNet, String> {
    let single = text.parse::<IpAddr>().map(IpNet::from);
    single
        .or_else(|_| text.parse())
        .map_err(|_| format!("{text:?} in allow= is neither an IP address nor a subnet"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(rest: &str) -> Result<Options, String> {
        Options::from_pairs(&format!("transport=dt_socket,{rest}"))
    }

    #[test]
    fn the_default_is_to_connect_out_and_suspend() {
        let options = parse("address=localhost:5005").unwrap();
        assert!(options.suspend && !options.is_server && !options.is_deferred());
    }

    #[test]
    fn addresses() {
        for (given, meant) in [
            ("5005", "127.0.0.1:5005"),
            ("*:1", "*:1"),
            ("[::1]:7", "[::1]:7"),
            ("host:0", "host:0"),
        ] {
            assert_eq!(
                parse(&format!("server=y,address={given}")).unwrap().address.to_string(),
                meant
            );
        }
        assert_eq!(parse("server=y").unwrap().address.to_string(), "127.0.0.1:0");
    }

    #[test]
    fn a_quoted_value_holds_commas() {
        let options = parse("launch=\"run 'a, b' c\",server=y,onuncaught=y").unwrap();
        assert!(options.is_server && options.is_deferred());
        assert_eq!(options.launch.unwrap(), ["run", "a, b", "c"]);
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, named) in [
            ("server=yes", "takes y or n"),
            ("server=y,adress=1", "\"adress\" is unknown"),
            ("server=y,address=65536", "port from 0 to 65535"),
            ("server=y,address=", "has no value"),
            ("server", "not NAME=VALUE"),
            ("suspend=n", "listening debugger"),
            ("server=y,allow=127.0.0.1+nowhere", "\"nowhere\""),
            ("server=y,timeout=-1", "milliseconds"),
            ("server=y,launch='x", "closing quote"),
            ("server=y,transport=dt_shmem", "only transport"),
        ] {
            let message = parse(text).unwrap_err();
            assert!(message.contains(named), "{text}: {message}");
        }
        assert!(Options::from_pairs("server=y").unwrap_err().contains("transport"));
    }
}
