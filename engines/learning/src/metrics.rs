//! The area under the ROC curve.

/// The chance that a true case scores above a false one, a tie counting half. `None` unless there are both.
pub(crate) fn auroc(cases: impl Iterator<Item = (f32, bool)>) -> Option<f64> {
    let mut cases: Vec<_> = cases.collect();
    cases.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut trues, mut falses, mut wins) = (0.0, 0.0, 0.0);
    for tied in cases.chunk_by(|a, b| a.0 == b.0) {
        let tied_trues = tied.iter().filter(|case| case.1).count() as f64;
        let tied_falses = tied.len() as f64 - tied_trues;
        wins += tied_trues * (falses + tied_falses / 2.0);
        (trues, falses) = (trues + tied_trues, falses + tied_falses);
    }
    (trues * falses > 0.0).then(|| wins / (trues * falses))
}
