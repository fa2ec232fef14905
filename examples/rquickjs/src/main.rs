//! An ordinary `rquickjs` program, with one line added.
//!
//!     cargo run --features profile-strings

use rquickjs::context::EvalOptions;
use rquickjs::{Context, Runtime};

const SCRIPT: &str = r#"
let text = "cell {} ".repeat(4000);
while (text.includes("{}")) text = text.replace("{}", "value");
text.length
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(feature = "profile-strings")]
    strprof_quickjs::start()?;

    let mut options = EvalOptions::default();
    options.filename = Some("fill.js".into());
    let length: usize =
        Context::full(&Runtime::new()?)?.with(|ctx| ctx.eval_with_options(SCRIPT, options))?;
    println!("{length}");
    Ok(())
}
