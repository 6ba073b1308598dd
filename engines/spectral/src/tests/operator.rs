use super::*;
use crate::{Laplacian, Step};

#[test]
fn steps_equal_dense_products_at_every_width() {
    let mut rng = Rng::with_seed(1);
    for (nodes, width) in (0..70).map(|round| (round % 23, 1 + round)) {
        let sample = Sample::random(&mut rng, nodes);
        for kind in KINDS {
            let (laplacian, matrix) = (Laplacian::new(&sample.graph(), kind), sample.laplacian(kind));
            let (x, old) = (noise(&mut rng, nodes * width), noise(&mut rng, nodes * width));
            let mut y = old.clone();
            laplacian.step(Step { scale: 2.0, shift: -3.0, carry: 0.5 }, &x, &mut y, width);
            let narrow: Vec<f32> = x.iter().map(|&value| value as f32).collect();
            let narrow: Vec<f64> = laplacian.apply(&narrow, width).into_iter().map(f64::from).collect();

            for index in 0..width {
                let (x, old) = (column(&x, width, index), column(&old, width, index));
                let product = times(&matrix, &x);
                let expected: Vec<_> =
                    (0..nodes).map(|node| 2.0 * product[node] - 3.0 * x[node] + 0.5 * old[node]).collect();
                assert_close(&column(&y, width, index), &expected, 1e-12);
                assert_close(&column(&narrow, width, index), &product, 1e-4);
            }
        }
    }
}
