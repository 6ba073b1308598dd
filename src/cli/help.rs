//! The shell's help: sections of the language reference, and each function's and procedure's declaration.

use crate::language::functions;
use crate::{Error, Result, Rows};

const REFERENCE: &str = include_str!("../../docs/language.md");

const OVERVIEW: &str = "\
IMPORT 'mols.txt.gz' INTO mols;
FROM mols g WHERE g CONTAINS (:C)--(:N)--(:O) RETURN id(g), g.name LIMIT 10;
FROM mols g MATCH (a:C)-[e]-(b:N|O) RETURN id(g), id(a), id(b) LIMIT 10;
SHOW COLLECTIONS;  DESCRIBE mols;  SHOW FUNCTIONS;  SHOW PROCEDURES;

Tab completes words and paths. Ctrl-C stops a statement. Ctrl-R searches the history.

help WORD          a topic, keyword, function or procedure
.format NAME       print rows as table, csv or json
.timer on|off      print each statement's time
.param NAME=VALUE  set $NAME
.read FILE         run a script
quit               leave; so does Ctrl-D";

/// Each section of the reference, with its title.
fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    REFERENCE.split("\n## ").skip(1).filter_map(|section| section.split_once('\n'))
}

/// `procedures` are the rows of `SHOW PROCEDURES`.
pub fn on(topic: &str, procedures: Rows) -> Result<String> {
    let titles = || sections().map(|(title, _)| title.to_lowercase()).collect::<Vec<_>>().join(", ");
    if topic.is_empty() {
        return Ok(format!("{OVERVIEW}\n\nTopics: {}", titles()));
    }
    if let Some((_, usage, help)) = functions().find(|(name, ..)| name.eq_ignore_ascii_case(topic)) {
        return Ok(format!("{usage}\n  {help}"));
    }
    let procedures: Vec<(String, String, String, String)> = procedures.all()?;
    if let Some((_, usage, yields, help)) =
        procedures.iter().find(|(name, ..)| name.eq_ignore_ascii_case(topic))
    {
        return Ok(format!("{usage} YIELD {yields}\n  {help}"));
    }
    let (small, keyword) = (topic.to_lowercase(), topic.to_uppercase());
    let titled = sections().find(|(title, _)| title.to_lowercase().starts_with(&small));
    let mentions = |(_, text): &(&str, &str)| text.matches(&keyword).count();
    let found = titled.or_else(|| sections().max_by_key(mentions).filter(|section| mentions(section) > 0));
    let (title, text) =
        found.ok_or_else(|| Error::invalid(format!("no help on `{topic}`; the topics are {}", titles())))?;
    let lines: Vec<_> = text.trim_end().lines().filter(|line| !line.starts_with("```")).collect();
    Ok(format!("{title}\n{}", lines.join("\n")))
}
