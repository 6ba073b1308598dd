//! The shell's help: the pages of the manual and their sections, and each function's and procedure's declaration.

use std::fmt;

use hassedb_graph::did_you_mean;

use crate::extensions::BUILT_IN;
use crate::language::{KEYWORDS, functions};
use crate::{Error, Result, Rows};

macro_rules! pages {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../docs/", $name, ".md")))),*]
    };
}

/// Each page's name and text. Where several fit a word equally well, the first is shown.
const PAGES: &[(&str, &str)] = pages! {
    "language" "cypher-and-sql" "shell" "containment" "chemistry" "molecules" "similarity" "mining" "formats" "indexes"
    "topology" "spectral" "embeddings" "learning" "python" "rust" "c" "shards" "storage" "limits" "benchmarks"
};

const OVERVIEW: &str = "\
IMPORT 'mols.txt.gz' INTO mols;
FROM mols g WHERE g CONTAINS (:C)--(:N)--(:O) RETURN id(g), g.name LIMIT 10;
FROM mols g MATCH (a:C)-[e]-(b:N|O) RETURN id(g), id(a), id(b) LIMIT 10;
SHOW COLLECTIONS;  DESCRIBE mols;  SHOW FUNCTIONS;  SHOW PROCEDURES;

Tab completes words and paths. Ctrl-C stops a statement. Ctrl-R searches the history.

help WORD          a page, section, keyword, function or procedure
help PAGE WORD     the same, within one page
.format NAME       print rows as table, csv or json
.timer on|off      print each statement's time
.param NAME=VALUE  set $NAME
.read FILE         run a script
quit               leave; so does Ctrl-D";

struct Section {
    page: &'static str,
    title: &'static str,
    text: &'static str,
}

impl Section {
    fn mentions(&self, word: &str) -> usize {
        let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        let is_whole = |&(at, _): &(usize, &str)| {
            !self.text[..at].ends_with(is_name) && !self.text[at + word.len()..].starts_with(is_name)
        };
        self.text.match_indices(word).filter(is_whole).count()
    }

    /// How well its title fits a topic in small letters: wholly, at its start, or at the start of a later word.
    fn title_fits(&self, topic: &str) -> usize {
        let title = self.title.to_lowercase().replace('`', "");
        [title == topic, title.starts_with(topic), title.contains(&format!(" {topic}"))]
            .into_iter()
            .position(|fits| fits)
            .map_or(0, |rank| 3 - rank)
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (from `help {}`)\n{}", self.title, self.page, without_fences(self.text))
    }
}

fn sections(pages: &[(&'static str, &'static str)]) -> Vec<Section> {
    let of_page = |&(page, text): &(&'static str, &'static str)| {
        let titled = text.split("\n## ").skip(1).filter_map(|section| section.split_once('\n'));
        titled.map(move |(title, text)| Section { page, title, text })
    };
    pages.iter().flat_map(of_page).collect()
}

/// The first section with the highest score above 0.
fn best(sections: &[Section], score: impl Fn(&Section) -> usize) -> Option<&Section> {
    sections.iter().rev().max_by_key(|section| score(section)).filter(|section| score(section) > 0)
}

/// The page with a name, or with the name among its words, as `sql` is in `cypher-and-sql`.
fn page_named(name: &str) -> Option<&'static [(&'static str, &'static str)]> {
    let name = name.to_lowercase();
    let name = name.trim_start_matches("docs/").trim_end_matches(".md");
    let fits = |page: &str| page == name || name != "and" && page.split('-').any(|word| word == name);
    PAGES.chunks(1).find(|page| fits(page[0].0))
}

fn without_fences(text: &str) -> String {
    text.trim_end().lines().filter(|line| !line.starts_with("```")).collect::<Vec<_>>().join("\n")
}

/// The declaration of a function or procedure, with its defaults. `stored` are the rows of `SHOW PROCEDURES`.
fn declaration(topic: &str, stored: Rows) -> Result<Option<String>> {
    let functions =
        functions().map(|(name, usage, help)| (name.to_owned(), usage.to_owned(), help.to_owned()));
    let built_in = BUILT_IN
        .signatures()
        .map(|it| (it.name().to_owned(), it.to_string(), it.columns().join(", "), it.help().to_owned()));
    let procedures = built_in.chain(stored.all()?);
    let procedures =
        procedures.map(|(name, usage, yields, help)| (name, format!("{usage} YIELD {yields}"), help));
    let found = functions.chain(procedures).find(|(name, ..)| name.eq_ignore_ascii_case(topic));
    Ok(found.map(|(_, usage, help)| format!("{usage}\n  {help}")))
}

pub fn on(topic: &str, stored: Rows) -> Result<String> {
    let names = || PAGES.iter().map(|(name, _)| *name);
    let listed = names().collect::<Vec<_>>().join(", ");
    let (first, rest) = topic.split_once(' ').unwrap_or((topic, ""));
    let (pages, topic) = page_named(first).map_or((PAGES, topic), |page| (page, rest.trim()));
    match (pages, topic) {
        ([(_, text)], "") => return Ok(without_fences(text)),
        (_, "") => return Ok(format!("{OVERVIEW}\n\nPages: {listed}")),
        _ => {}
    }

    let (sections, small) = (sections(pages), topic.to_lowercase());
    if let Some(declaration) = declaration(topic, stored)?.filter(|_| pages.len() > 1) {
        let more = best(&sections, |section| {
            section.text.matches(&format!("{small}(")).count() + section.mentions(&small).min(1)
        });
        return Ok(match more {
            // A default of null may stand for one that depends on other arguments, which the manual gives.
            Some(section) if declaration.contains(": null") && topic.contains('.') => {
                format!("{declaration}\n\n{section}")
            }
            Some(Section { page, title, .. }) => {
                format!("{declaration}\nMore: help {page} {}", title.to_lowercase().replace('`', ""))
            }
            None => declaration,
        });
    }
    // Keywords are explained on the first page, and only used on the others.
    let capitals = topic.to_uppercase();
    let is_keyword = capitals.split(' ').all(|word| KEYWORDS.contains(&word));
    let reference = if is_keyword { self::sections(&pages[..1]) } else { Vec::new() };
    let found = best(&reference, |section| 100 * section.title_fits(&small) + section.mentions(&capitals))
        .or_else(|| best(&sections, |section| section.title_fits(&small)))
        .or_else(|| best(&sections, |section| section.mentions(topic) + section.mentions(&capitals)));
    found.map(Section::to_string).ok_or_else(|| {
        let procedures = BUILT_IN.signatures().map(|signature| signature.name());
        let hint = did_you_mean(topic, names().chain(functions().map(|(name, ..)| name)).chain(procedures));
        let hint = if hint.is_empty() { format!("; the pages are {listed}") } else { hint };
        Error::invalid(format!("there is no help on `{topic}`{hint}"))
    })
}
