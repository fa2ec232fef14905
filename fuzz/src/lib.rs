//! What the targets check their results with.

#[path = "../../testing/src/model.rs"]
pub mod model;

use strprof::Profile;
use strprof::report::{self, Layout, Rows};

/// A profile survives its file, and its report is narrow and harmless to a terminal.
pub fn check_profile(profile: &Profile) {
    let mut json = Vec::new();
    profile.write_json(&mut json).unwrap();
    assert_eq!(Profile::from_json(std::str::from_utf8(&json).unwrap()).as_ref(), Ok(profile));

    let advice: String =
        report::advice(profile, &Layout::default()).iter().map(ToString::to_string).collect();
    for line in (report::text(profile, Rows::Top) + &advice).lines() {
        assert!(
            !line.contains(char::is_control) && (!line.is_ascii() || line.len() <= 100),
            "{line:?}"
        );
    }
}
