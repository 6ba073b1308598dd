//! Names and words: the name that a user means or probably meant, and counts with their nouns.

/// The known name closest to `typed`, if one is close enough to be a slip. Letter case is ignored.
pub fn nearest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    // Comparing takes time with the square of the length, and nobody types a name so long.
    const LONGEST: usize = 256;
    if typed.len() > LONGEST {
        return None;
    }
    let typed = typed.to_lowercase();
    let length = typed.chars().count();
    let slips_allowed = length.div_ceil(3).min(3);
    let scored = known.into_iter().filter_map(|name| {
        let lower = name.as_ref().to_lowercase();
        if lower.chars().count().abs_diff(length) > slips_allowed {
            return (length >= 4 && lower.contains(&typed)).then_some((slips_allowed + 1, name));
        }
        let slips = strsim::osa_distance(&typed, &lower);
        (slips <= slips_allowed && slips < length).then_some((slips, name))
    });
    scored.min_by_key(|(slips, _)| *slips).map(|(_, name)| name)
}

/// ``; did you mean `name`?`` to end a message with, or nothing if no name is close.
pub fn did_you_mean<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> String {
    nearest(typed, known).map(|name| format!("; did you mean `{}`?", name.as_ref())).unwrap_or_default()
}

/// The name among some that a typed one means: itself, or else the only one that differs in letter case alone.
pub fn same_name<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let folded = |name: &'a str| name.chars().flat_map(char::to_lowercase);
    let is_alike = |name: &&'a str| folded(name).eq(typed.chars().flat_map(char::to_lowercase));
    match known.into_iter().filter(is_alike).collect::<Vec<_>>()[..] {
        [only] => Some(only),
        ref several => several.iter().copied().find(|&name| name == typed),
    }
}

/// `1 graph`, `2 graphs`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
