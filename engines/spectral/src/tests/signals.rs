use hassedb_graph::Monitor;

use super::*;
use crate::{
    Entries, Error, FilterFit, Laplacian, Method, Polynomial, Regularization, Response, filter, label_nodes,
    smooth, smoothness,
};

type Gain = fn(f64) -> f64;

/// U g(Λ) U' x, for a symmetric Laplacian.
fn by_definition((values, vectors): &(Vec<f64>, Matrix), gain: impl Fn(f64) -> f64, x: &[f64]) -> Vec<f64> {
    let scaled: Vec<f64> = times(vectors, x).iter().zip(values).map(|(c, &value)| c * gain(value)).collect();
    (0..x.len()).map(|node| vectors.iter().zip(&scaled).map(|(vector, c)| vector[node] * c).sum()).collect()
}

#[test]
fn filters_equal_their_definition_by_either_method() {
    let (mut rng, monitor) = (Rng::with_seed(6), Monitor::default());
    let quadratic = Polynomial { coefficients: vec![0.5, -1.0, 0.25], max_frequency: 20.0 };
    let responses: [(Response, Gain); 7] = [
        (Response::Heat(0.7), |value| (-0.7 * value).exp()),
        (Response::Heat(300.0), |value| (-300.0 * value).exp()),
        (Response::Tikhonov(3.0), |value| 1.0 / (1.0 + 3.0 * value)),
        (Response::LowPass(1.0), |value| f64::from(value < 1.0 + 1e-9)),
        (Response::HighPass(1.0), |value| f64::from(value > 1.0 + 1e-9)),
        (Response::BandPass(1.0, 2.0), |value| f64::from((value - 1.5).abs() < 0.5 + 1e-9)),
        (Response::Polynomial(quadratic), |value| 1.25 - value / 10.0 + 0.5 * (value / 10.0 - 1.0).powi(2)),
    ];
    for (nodes, width) in [(0, 1), (1, 2), (9, 1), (17, 3), (30, 9), (25, 20)] {
        let (sample, signal) = (Sample::random(&mut rng, nodes), noise(&mut rng, nodes * width));
        for (kind, (response, gain)) in
            KINDS.into_iter().flat_map(|kind| responses.iter().map(move |r| (kind, r)))
        {
            let [auto, exact] = [Method::Auto, Method::Exact].map(|method| {
                filter(&sample.graph(), kind, response, method, &signal, width, &monitor).unwrap()
            });
            assert_close(&auto, &exact, 1e-10);
            if kind != Kind::RandomWalk {
                let expected = by_definition(&sample.jacobi(kind), gain, &column(&signal, width, width - 1));
                assert_close(&column(&exact, width, width - 1), &expected, 1e-10);
            }
        }
    }
}

#[test]
fn a_damped_band_stays_within_0_and_1_and_is_sharp_away_from_its_edges() {
    let band = Polynomial::band(0.5, 1.2, 2.0, 200);
    for frequency in (0..=200).map(|step| f64::from(step) / 100.0) {
        assert!((-1e-12..=1.0 + 1e-12).contains(&band.at(frequency)));
        if (frequency - 0.5).abs() > 0.1 && (frequency - 1.2).abs() > 0.1 {
            assert_close(&[band.at(frequency)], &[f64::from((0.5..1.2).contains(&frequency))], 1e-3);
        }
    }
}

#[test]
fn a_fit_recovers_the_filter_from_part_of_its_output() {
    let (mut rng, monitor) = (Rng::with_seed(7), Monitor::default());
    let truth = Polynomial { coefficients: noise(&mut rng, 5), max_frequency: 2.0 };
    let mut fit = FilterFit::new(6, 2.0);
    for _ in 0..5 {
        let laplacian = Laplacian::new(&Sample::random(&mut rng, 20).graph(), Kind::Normalized);
        let signal = noise(&mut rng, 60);
        let mut target = truth.apply(&laplacian, &signal, 3, &monitor).unwrap();
        target.iter_mut().step_by(2).for_each(|value| *value = f64::NAN);
        fit.add(&laplacian, &signal, &target, 3, &monitor).unwrap();
    }
    assert_close(
        &fit.solve(0.0).unwrap().coefficients,
        &[&truth.coefficients[..], &[0.0; 2]].concat(),
        1e-10,
    );
}

#[test]
fn smoothness_smoothing_and_the_bound_equal_their_definitions() {
    let mut rng = Rng::with_seed(8);
    for nodes in 1..25 {
        let (sample, x) = (Sample::random(&mut rng, nodes), noise(&mut rng, nodes));
        for kind in KINDS {
            let expected = dot(&x, &times(&sample.laplacian(kind), &x));
            assert_close(&[smoothness(&sample.graph(), kind, &x, 1)], &[expected], 1e-10);
            assert!(sample.jacobi(kind).0[nodes - 1] <= Entries::new(&sample.graph(), kind).bound() + 1e-11);
        }
        let moved = |(row, own): (&Vec<f64>, &f64)| match row.iter().sum::<f64>() {
            0.0 => *own,
            degree => 0.75 * own + 0.25 * dot(row, &x) / degree,
        };
        let expected: Vec<f64> = sample.adjacency().iter().zip(&x).map(moved).collect();
        assert_close(
            &smooth(&sample.graph(), x.clone(), 1, 1, 0.25, &Monitor::default()).unwrap(),
            &expected,
            1e-12,
        );
    }
}

/// Gauss and Seidel's sweeps on (M + μ L) f = M y.
fn relaxed(laplacian: &Matrix, known: &[Option<u32>], class: u32, mu: f64) -> Vec<f64> {
    let mut f = vec![0.0; known.len()];
    for (node, row) in (0..4000).flat_map(|_| laplacian.iter().enumerate()) {
        let (pull, y) = (row[node] * f[node] - dot(row, &f), f64::from(known[node] == Some(class)));
        f[node] = match known[node] {
            Some(_) => (y + mu * pull) / (1.0 + mu * row[node]),
            None => pull / row[node].max(1e-300),
        };
    }
    f
}

#[test]
fn labels_equal_those_by_relaxation() {
    let mut rng = Rng::with_seed(9);
    for round in 0..16 {
        let (sample, classes) = (Sample::random(&mut rng, 18), [2, 11][round / 8]);
        let known: Vec<_> = (0..18).map(|_| rng.bool().then(|| rng.u32(0..classes))).collect();
        let (normalized, mu) = (round % 2 == 1, [0.0, 0.5][round / 2 % 2]);
        let problem = Regularization { normalized, mu, max_iterations: 1000 };
        let found = label_nodes(&sample.graph(), &known, problem, &Monitor::default()).unwrap();

        let laplacian = sample.laplacian(KINDS[usize::from(normalized)]);
        let scores: Matrix = (0..classes).map(|class| relaxed(&laplacian, &known, class, mu)).collect();
        for (node, label) in found.into_iter().enumerate() {
            let total: f64 = scores.iter().map(|f| f[node]).sum();
            assert_eq!(label.is_some(), total > 0.0);
            if let Some(label) = label {
                let best = scores.iter().map(|f| f[node]).fold(0.0, f64::max);
                assert_close(
                    &[label.score, scores[label.class as usize][node] / total],
                    &[best / total; 2],
                    1e-8,
                );
            }
        }
    }
}

#[test]
fn a_long_path_is_labelled_in_few_steps_and_too_few_are_an_error() {
    let known: Vec<_> = (0..1000).map(|node| (node % 999 == 0).then_some(node / 999)).collect();
    let label = |max_iterations| {
        let problem = Regularization { normalized: false, mu: 0.0, max_iterations };
        label_nodes(&Sample::path(1000).graph(), &known, problem, &Monitor::default())
    };
    assert_eq!(label(3), Err(Error::NotConverged(3)));
    let scores: Vec<_> = label(10).unwrap().into_iter().flatten().map(|label| label.score).collect();
    let expected: Vec<_> = (0..1000).map(|node| f64::from(node.max(999 - node)) / 999.0).collect();
    assert_close(&scores, &expected, 1e-10);
}
