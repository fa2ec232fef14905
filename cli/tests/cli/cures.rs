//! Each printed cure, applied as it is worded, removes its finding and changes no output.

use crate::Strprof;
use strprof_testing::{Folder, Run, load};

/// Words of the cure, the figure that must fall to a third, and the script before and after.
const CURES: [(&str, &str, &str, &str); 11] = [
    (
        "cut only when the text has reached twice",
        "bytes",
        "let log = ''; for (let i = 0; i < 6000; i++) { log += 'message ' + i; if (log.length > 20000) log = log.slice(-20000); } print(log);",
        "let log = ''; for (let i = 0; i < 6000; i++) { log += 'message ' + i; if (log.length > 40000) log = log.slice(-20000); } print(log.slice(-20000));",
    ),
    (
        "go on from where the last round stopped",
        "bytes",
        "const s = ('a'.repeat(49) + '\\n').repeat(1500); let sum = 0; for (let at = 50; at < s.length; at += 50) sum += s.slice(0, at).split('\\n').length; print(sum);",
        "const s = ('a'.repeat(49) + '\\n').repeat(1500); let sum = 0, n = 1; for (let at = 50; at < s.length; at += 50) sum += n += s.slice(at - 50, at).split('\\n').length - 1; print(sum);",
    ),
    (
        "Encode the text once",
        "converted_bytes",
        "const s = 'é'.repeat(50000), f = std.tmpfile(); for (let i = 0; i < 300; i++) f.puts(s); print(f.tell());",
        "const b = new Uint8Array(100000).map((_, i) => i % 2 ? 0xa9 : 0xc3), f = std.tmpfile(); for (let i = 0; i < 300; i++) f.write(b.buffer, 0, b.length); print(f.tell());",
    ),
    (
        "Work the result out once",
        "bytes",
        "const s = '<B>bold</B> '.repeat(2000); let n = 0; for (let at = 0; at < s.length; at += 12) n += s.toLowerCase().indexOf('</b>', at); print(n);",
        "const s = '<B>bold</B> '.repeat(2000), lower = s.toLowerCase(); let n = 0; for (let at = 0; at < s.length; at += 12) n += lower.indexOf('</b>', at); print(n);",
    ),
    (
        "keep a running sum",
        "bytes",
        "const rows = Array(1000).fill('r'.repeat(97)); while (JSON.stringify(rows).length > 10001) rows.pop(); print(JSON.stringify(rows));",
        "const rows = Array(1000).fill('r'.repeat(97)); for (let n = JSON.stringify(rows).length; n > 10001; ) n -= JSON.stringify(rows.pop()).length + 1; print(JSON.stringify(rows));",
    ),
    (
        "look only at the part that is new",
        "bytes",
        "let s = '', n = 0; for (let i = 0; i < 5000; i++) { s += 'part ' + i; n += s.endsWith('7'); } print(s, n);",
        "let s = '', n = 0; for (let i = 0; i < 5000; i++) { const part = 'part ' + i; s += part; n += part.endsWith('7'); } print(s, n);",
    ),
    (
        "Collect the parts in an array",
        "bytes",
        "let s = ''; for (let i = 0; i < 5000; i++) s = s.concat(`part ${i}`); print(s);",
        "const parts = []; for (let i = 0; i < 5000; i++) parts.push(`part ${i}`); print(parts.join(''));",
    ),
    (
        "one replace with a global regular expression",
        "bytes",
        "let s = '{}lorem'.repeat(3000); for (let i = 0; i < 3000; i++) s = s.replace('{}', 'x'); print(s);",
        "print('{}lorem'.repeat(3000).replace(/{}/g, 'x'));",
    ),
    (
        "drop the oldest entry",
        "peak_bytes",
        "const cache = new Map(); for (let i = 0; i < 20000; i++) cache.set(i, String(i).padEnd(1000)); print(cache.get(19999));",
        "const cache = new Map(); for (let i = 0; i < 20000; i++) cache.set(i, String(i).padEnd(1000)), cache.delete(i - 1000); print(cache.get(19999));",
    ),
    (
        "part.split(\"\").join(\"\")",
        "peak_bytes",
        "const kept = []; for (let i = 0; i < 200; i++) kept.push(String(i).padEnd(100000).slice(0, 2000)); print(kept[7]);",
        "const kept = []; for (let i = 0; i < 200; i++) kept.push(String(i).padEnd(100000).slice(0, 2000).split('').join('')); print(kept[7]);",
    ),
    (
        "a batch at a time",
        "peak_bytes",
        "const batch = '\"open\",\"done\",'.repeat(500) + '0', rows = JSON.parse(`[${Array(60).fill(batch)}]`); print(rows.length);",
        "const batch = '\"open\",\"done\",'.repeat(500) + '0', rows = [], one = new Map();
        for (let i = 0; i < 60; i++) for (const v of JSON.parse(`[${batch}]`)) rows.push(one.get(v) ?? (one.set(v, v), v)); print(rows.length);",
    ),
];

#[test]
fn every_cure_cures() {
    let folder = Folder::default();
    for (words, figure, slow, cured) in CURES {
        let is_memory = figure == "peak_bytes";
        let [before, after] = [slow, cured].map(|source| {
            folder.write("a.js", source);
            let options = if is_memory { "--live --duplicates" } else { "" };
            let run = folder.strprof(&format!("run -q --std -o a.json {options} a.js")).succeeds();
            let profile = load(folder.join("a.json"));
            let cures =
                Vec::from_iter(profile.findings().iter().map(|found| found.explain(&profile).cure));
            let report = folder.json("report --format json a.json");
            (
                run.stdout,
                cures,
                report[if is_memory { "live" } else { "totals" }][figure].as_u64().unwrap(),
            )
        });
        assert!(before.1.iter().any(|cure| cure.contains(words)), "{words}: {:?}", before.1);
        assert!(before.0 == after.0 && after.1.is_empty(), "{words}: {:?}", after.1);
        assert!(after.2 < before.2 / 3, "{words}: {} against {}", after.2, before.2);
    }
}
