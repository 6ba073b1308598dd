//! What training measures.

/// Measurements by name.
pub type Metrics = Vec<(String, f64)>;

/// Those of some measurements that have a value.
pub fn metrics<const N: usize>(measured: [(&str, Option<f64>); N]) -> Metrics {
    measured.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

/// `part / whole`, unless the whole is 0.
pub(crate) fn share(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// The chance that a true case scores above a false one, a tie counting half. `None` unless there are both.
pub(crate) fn auroc(cases: impl Iterator<Item = (f32, bool)>) -> Option<f64> {
    let mut cases: Vec<_> = cases.collect();
    cases.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut trues, mut falses, mut wins) = (0.0, 0.0, 0.0);
    for tied in cases.chunk_by(|a, b| a.0 == b.0) {
        let tied_trues = tied.iter().filter(|case| case.1).count() as f64;
        let tied_falses = tied.len() as f64 - tied_trues;
        wins += tied_trues * (falses + tied_falses / 2.0);
        trues += tied_trues;
        falses += tied_falses;
    }
    share(wins, trues * falses)
}
