//! The polyhedra that ligands form around an atom, and the marks by which SMILES names their arrangements.

use std::sync::LazyLock;

/// Where each corner of a polyhedron takes its ligand from.
pub(crate) type Permutation = [u8; 6];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Tetrahedron,
    /// Corners in order around the square.
    Square,
    /// The two poles, then the equator in order.
    Bipyramid,
    /// The same.
    Octahedron,
}

struct Definition {
    code: &'static str,
    /// For each mark from 1, as the OpenSMILES specification defines it: the written ligand at each corner.
    marks: &'static str,
    /// Rotations that generate all the others.
    turns: &'static str,
}

const DEFINITIONS: [Definition; 4] = [
    Definition { code: "TH", marks: "0123 0132", turns: "0231 1032" },
    Definition { code: "SP", marks: "0123 0213 0132", turns: "1230 0321" },
    Definition {
        code: "TB",
        marks: "04123 04132 03124 03142 02134 02143 01234 01243 14023 13024 \
                14032 13042 12034 12043 24013 23014 34012 34021 23041 24031",
        turns: "01342 10243",
    },
    Definition {
        code: "OH",
        marks: "051234 051432 041235 051243 041253 031245 031254 051324 041325 051423 \
                041523 031425 031524 051342 041352 041532 031452 031542 021345 021354 \
                021435 021534 021453 021543 012345 012354 012435 012534 012453 012543",
        turns: "013452 241305",
    },
];

fn permutations(text: &str) -> Vec<Permutation> {
    let corner =
        |word: &str, corner: usize| word.as_bytes().get(corner).map_or(corner as u8, |digit| digit - b'0');
    text.split_whitespace().map(|word| std::array::from_fn(|at| corner(word, at))).collect()
}

pub(crate) fn permuted<T: Copy>(items: &[T; 6], permutation: &Permutation) -> [T; 6] {
    permutation.map(|from| items[usize::from(from)])
}

impl Shape {
    const ALL: [Self; 4] = [Self::Tetrahedron, Self::Square, Self::Bipyramid, Self::Octahedron];

    pub fn corners(self) -> usize {
        [4, 4, 5, 6][self as usize]
    }

    pub fn marks(self) -> &'static [Permutation] {
        static MARKS: LazyLock<[Vec<Permutation>; 4]> =
            LazyLock::new(|| DEFINITIONS.map(|it| permutations(it.marks)));
        &MARKS[self as usize]
    }

    /// Every way to turn it onto itself.
    pub fn rotations(self) -> &'static [Permutation] {
        static ROTATIONS: LazyLock<[Vec<Permutation>; 4]> = LazyLock::new(|| {
            DEFINITIONS.map(|definition| {
                let (turns, mut all, mut done) = (permutations(definition.turns), permutations("012345"), 0);
                while let Some(&known) = all.get(done) {
                    done += 1;
                    for product in turns.iter().map(|turn| permuted(&known, turn)) {
                        all.extend((!all.contains(&product)).then_some(product));
                    }
                }
                all
            })
        });
        &ROTATIONS[self as usize]
    }
}

/// One of a shape's marks, such as `@@` or `@SP2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    pub shape: Shape,
    /// From 0.
    pub number: usize,
}

impl Mark {
    /// The mark with a code and a number from 1.
    pub fn new(code: &[u8], number: usize) -> Option<Self> {
        let shape =
            Shape::ALL.into_iter().find(|&shape| DEFINITIONS[shape as usize].code.as_bytes() == code)?;
        (1..=shape.marks().len()).contains(&number).then(|| Self { shape, number: number - 1 })
    }
}

impl std::fmt::Display for Mark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.shape {
            Shape::Tetrahedron => f.write_str(["@", "@@"][self.number]),
            shape => write!(f, "@{}{}", DEFINITIONS[shape as usize].code, self.number + 1),
        }
    }
}
