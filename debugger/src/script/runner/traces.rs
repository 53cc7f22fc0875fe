//! Which entries and exits a `trace` covers.

use std::cell::Cell;

use fathom_protocol::{EventKind, Modifier, RequestId};

use crate::session::{ClassName, Fit, names_method, outside_jdk};
use crate::{Action, Place, Result, Session};

const KINDS: [EventKind; 2] = [EventKind::MethodEntry, EventKind::MethodExitWithReturnValue];

pub(super) struct Trace {
    pattern: String,
    /// A class that fits the pattern's name less well than this is not meant.
    fit: Cell<Fit>,
    requests: Vec<(EventKind, RequestId)>,
}

impl Trace {
    pub async fn begin(session: &mut Session, pattern: &str) -> Result<Self> {
        // The VM narrows by class. In `a.b.*`, `b` may be a package or a class.
        let owner = pattern.rsplit_once('.').map(|(owner, _)| owner);
        let matching = |pattern| vec![Modifier::ClassMatch { pattern }];
        let mut filters = Vec::new();
        if pattern.ends_with('*') {
            filters.push(matching(owner.map_or(pattern.to_owned(), |owner| format!("{owner}.*"))));
        }
        let mut fit = Fit::Whole;
        if let Some(name) = owner.map(ClassName) {
            fit = session.least_fit(name, Fit::Imported).await?;
            // Each call in a class that passes stops the program, so the JDK's are named exactly.
            filters.push(matching(name.pattern()).into_iter().chain(outside_jdk()).collect());
            filters
                .extend(name.in_jdk().filter(|class| name.fit(class) >= Some(fit)).map(matching));
        }
        let mut requests = Vec::new();
        for filter in filters {
            for kind in KINDS {
                requests.push((kind, session.request(kind, Action::Stop, filter.clone()).await?));
            }
        }
        Ok(Self { pattern: pattern.to_owned(), fit: fit.into(), requests })
    }

    pub async fn end(&self, session: &mut Session) -> Result<()> {
        for &(kind, request) in &self.requests {
            session.cancel(kind, request).await?;
        }
        Ok(())
    }

    pub fn owns(&self, request: RequestId) -> bool {
        self.requests.iter().any(|(_, own)| *own == request)
    }

    pub fn covers(&self, place: &Place) -> bool {
        let Place { class, method, is_bridge, .. } = place;
        if *is_bridge {
            return false;
        }
        let prefix = self.pattern.strip_suffix('*');
        if prefix.is_some_and(|prefix| format!("{class}.{method}").starts_with(prefix)) {
            return true;
        }
        let Some((owner, member)) = self.pattern.rsplit_once('.') else { return false };
        let Some(fit) = ClassName(owner).fit(class).filter(|fit| *fit >= self.fit.get()) else {
            return false;
        };
        self.fit.set(fit);
        match member.strip_suffix('*') {
            Some(start) => method.starts_with(start),
            None => names_method(member, class, method),
        }
    }
}
