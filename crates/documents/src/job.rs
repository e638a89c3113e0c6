//! The work on a file's bytes that is done in a child process.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{Problem, office, pdf, picture};

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    OfficeText,
    OfficeStart { rows: usize },
    PdfPages { wanted: RangeInclusive<usize>, enough: usize },
    Picture,
}

impl Job {
    /// A `Result` of the job's own value and a [`Problem`], as JSON.
    pub fn answer(self, bytes: &[u8]) -> serde_json::Result<Vec<u8>> {
        let work = || match self {
            Self::OfficeText => {
                serde_json::to_vec(&office::read(bytes, usize::MAX).map(office::Read::into_text))
            }
            Self::OfficeStart { rows } => serde_json::to_vec(&office::read(bytes, rows)),
            Self::PdfPages { wanted, enough } => serde_json::to_vec(&pdf::pages(bytes, wanted, enough)),
            Self::Picture => serde_json::to_vec(&picture::prepare(bytes)),
        };
        std::panic::catch_unwind(work).unwrap_or_else(|_| {
            serde_json::to_vec(&Err::<(), _>(Problem::damaged("its parts do not fit together")))
        })
    }
}
